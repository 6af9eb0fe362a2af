package dev.perfquet.recorder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/// Makes the row of `runs` that a recording starts with. It holds no arguments and no environment.
final class RunDescription {
  private RunDescription() {}

  static Row of(RecordOptions options, EventPlan plan, Setup setup) {
    Map<String, String> settings = plan.settings();
    if (setup.counters != null) {
      settings.put(Runs.HAS_GPU_COUNTERS, String.join(",", setup.counters.counters()));
    }
    Row run =
        asked(options)
            .set(Runs.SETTINGS, settings)
            .set(Runs.DEADLINES, options.deadlines.stream().map(Deadline::text).toList());
    return run.has(Runs.PID) || setup.command == null
        ? run
        : run.set(Runs.PID, setup.command.process().pid());
  }

  /// Returns the row of a run that never started.
  static Row skipped(RecordOptions options) {
    return asked(options)
        .set(Runs.STATUS, Runs.SKIPPED)
        .set(Runs.START_UNIX_NS, Host.unixNs())
        .set(Runs.DURATION_NS, 0);
  }

  private static Row asked(RecordOptions options) {
    Row run =
        Host.describe(new Row(Runs.TABLE))
            .set(Runs.SOURCE, "record")
            .set(Runs.TARGET, options.target.kind())
            .set(Runs.LABELS, new TreeMap<>(options.labels));
    if (!options.command.isEmpty()) {
      String program = Starter.readable(options.command.getFirst());
      run.set(Runs.PROGRAM, program.substring(program.lastIndexOf('/') + 1))
          .set(Runs.ARGS_DIGEST, digest(options.command.subList(1, options.command.size())));
    }
    if (options.target instanceof Target.Processes(List<Integer> pids)) {
      run.set(Runs.PID, pids.getFirst())
          .set(Runs.PROGRAM, Proc.text(Path.of("/proc/" + pids.getFirst() + "/comm")));
    }
    return run.set(
        Runs.NAME,
        options.name != null
            ? options.name
            : switch (options.target) {
              case Target.Cgroup cgroup -> cgroup.path();
              case Target.WholeSystem system -> system.kind();
              default -> run.text(Runs.PROGRAM);
            });
  }

  /// Sixteen bits tell two command lines apart, and are too few to confirm a guessed password.
  private static String digest(List<String> arguments) {
    CRC32C crc = new CRC32C();
    arguments.forEach(argument -> crc.update((argument + "\0").getBytes(ISO_8859_1)));
    return HexFormat.of().toHexDigits(crc.getValue(), 4);
  }
}
