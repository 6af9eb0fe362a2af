package dev.perfquet.cli;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.Labels;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.Store;
import dev.perfquet.recorder.RecordOptions;
import dev.perfquet.recorder.Recorder;
import dev.perfquet.recorder.launch.Starter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Records two commands in turn, so that whatever the machine does to one it does to the other.
final class Bench {
  private static final List<String> SIDES = List.of("old", "new");

  /// The statuses with which a shell says that it could not run a command.
  private static final Set<Integer> CANNOT_RUN = Set.of(126, 127);

  final String id = HexFormat.of().toHexDigits(new SplittableRandom().nextInt());

  private final Recorder recorder = new Recorder();
  private final Path store;
  private final List<String> commands;
  private final Supplier<RecordOptions> options;
  private final Consumer<String> say;
  private final Set<String> said = new HashSet<>();
  private final List<List<String>> runIds = List.of(new ArrayList<>(), new ArrayList<>());
  private @Nullable Integer stopped;
  private boolean failed;

  Bench(Path store, List<String> commands, Supplier<RecordOptions> options, Consumer<String> say) {
    this.store = store;
    this.commands = commands;
    this.options = options;
    this.say = say;
  }

  /// Warms up, times, and then profiles. It stops at the first command that fails.
  void run(int warmup, int runs) {
    try {
      Path scratch = Files.createTempDirectory("perfquet-warmup-");
      try {
        rounds(warmup, scratch, false);
      } finally {
        try (Stream<Path> files = Files.walk(scratch)) {
          for (Path file : files.toList().reversed()) {
            Files.delete(file);
          }
        }
      }
    } catch (IOException e) {
      throw new PerfquetException("cannot keep the warm-up in the temporary folder", e);
    }
    // A command that failed its warm-up is tried once more, so that the result has a run to point
    // to.
    runIds.forEach(List::clear);
    failed = false;
    rounds(runs, store, false);
    rounds(1, store, true);
  }

  private void rounds(int count, Path into, boolean full) {
    for (int turn = 0; turn < 2L * count && stopped == null && !(failed && turn % 2 == 0); turn++) {
      // Old, new, new, old: neither side always goes first, and steady drift cancels.
      record((turn + turn / 2) % 2, into, full);
    }
  }

  private void record(int side, Path into, boolean full) {
    RecordOptions each = options.get();
    each.command = List.of("/bin/sh", "-c", Starter.raw(commands.get(side)));
    each.silenced = true;
    // Samples and switch records can slow a program by a third.
    each.samples = full;
    each.switches = full;
    each.labels = new TreeMap<>(each.labels);
    each.labels.put(Labels.BENCH, id);
    each.labels.put(Labels.SIDE, SIDES.get(side) + (full ? Labels.PROFILE : ""));
    Recorder.Outcome outcome =
        recorder.record(
            into,
            each,
            notice -> {
              if (full && said.add(notice)) {
                say.accept(notice);
              }
            });
    if (outcome.signalled() || outcome.runId() == null) {
      // Being stopped must look neither like a pass nor like a regression.
      stopped = outcome.exitStatus() > 128 ? outcome.exitStatus() : ExitStatus.ORDINARY.ownFault();
      say.accept("stopped by a signal, with no verdict");
    } else if (CANNOT_RUN.contains(outcome.exitStatus())) {
      throw new BadInputException(
          "the shell cannot run the "
              + SIDES.get(side)
              + " command (status "
              + outcome.exitStatus()
              + ")");
    } else {
      runIds.get(side).add(outcome.runId());
      failed |= outcome.exitStatus() != 0;
      if (full && outcome.exitStatus() != 0) {
        say.accept(
            "the "
                + SIDES.get(side)
                + " command failed in its untimed recording, so no symbols are compared");
      }
    }
  }

  /// Returns the exit status if a signal ended the work, or else null.
  @Nullable Integer stopped() {
    return stopped;
  }

  List<RunSelector.Choice> runs(int side) {
    Store opened = Store.open(store);
    return runIds.get(side).stream().map(runId -> new RunSelector.Choice(opened, runId)).toList();
  }
}
