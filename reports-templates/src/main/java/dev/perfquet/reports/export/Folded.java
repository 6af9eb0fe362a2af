package dev.perfquet.reports.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.analyzer.detail.WeighedStacks;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.reports.Terminal;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// Samples as folded stacks: a line of `thread;caller;callee WEIGHT` for each, weighed by period.
public final class Folded {
  private Folded() {}

  /// Writes one event's stacks. With a null `event`, it takes the first that was sampled, and tells
  /// `notices` if there are others.
  public static void write(
      List<RunSelector.Choice> runs,
      @Nullable String event,
      OutputStream out,
      Consumer<String> notices) {
    Set<String> sampled = new LinkedHashSet<>();
    for (RunSelector.Choice choice : runs) {
      try (StoredRun run = choice.open()) {
        WeighedStacks stacks = new WeighedStacks(run);
        sampled.addAll(stacks.events());
        Long2ObjectHashMap<byte[]> frames = new Long2ObjectHashMap<>();
        LongFunction<byte[]> frame =
            code -> Terminal.safe(stacks.names().text(code)).replace(';', ':').getBytes(UTF_8);
        stacks.forEach(
            Objects.requireNonNullElse(event, sampled.stream().findFirst().orElse("")),
            (path, weight) -> {
              try {
                for (int i = 0; i < path.length; i++) {
                  out.write(frames.computeIfAbsent(path[i], frame));
                  out.write(i + 1 < path.length ? ';' : ' ');
                }
                out.write((weight + "\n").getBytes(UTF_8));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
      }
    }
    if (sampled.isEmpty()) {
      throw new BadInputException(
          "there are no samples to fold: for GPU work and regions, give --format perfetto");
    } else if (event != null && !sampled.contains(event)) {
      throw new BadInputException(
          "'" + event + "' was not sampled: give --event " + String.join(" or ", sampled));
    } else if (event == null && sampled.size() > 1) {
      notices.accept(
          "folded the first of the events "
              + String.join(", ", sampled)
              + "; --event picks another");
    }
  }
}
