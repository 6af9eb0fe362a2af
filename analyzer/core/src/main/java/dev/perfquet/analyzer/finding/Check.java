package dev.perfquet.analyzer.finding;

import dev.perfquet.analyzer.evidence.Evidence;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// One question asked of a run. It keeps no state, and knows nothing of files or rendering.
public interface Check {
  CheckKind kind();

  /// Returns why the run cannot answer, or null if it can.
  default @Nullable String lacks(Evidence evidence) {
    return null;
  }

  void run(Evidence evidence, Consumer<Finding> findings);

  default Finding finding(Severity severity, String subject, String message, String advice) {
    return new Finding(kind(), severity, subject, null, message, advice, Map.of(), List.of(), 0);
  }
}
