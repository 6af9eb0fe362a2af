package dev.perfquet.cli;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.store.RunSelector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// The arguments that choose runs.
final class Selection {
  @Parameters(
      paramLabel = "RUNS",
      description =
          "A run id or its prefix; KEY=VALUE for a label, name or host, with commas between several; or a store's path.")
  List<String> selectors = new ArrayList<>();

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Only runs that started within TIME, such as 7d.")
  @Nullable String since;

  @Option(names = "--last", paramLabel = "N", description = "Only the N runs added last.")
  @Nullable Integer last;

  RunSelector selector() {
    if (last != null && last < 1) {
      throw new BadInputException("--last must be 1 or more");
    }
    return new RunSelector(selectors, since == null ? null : Durations.parse(since), last);
  }
}
