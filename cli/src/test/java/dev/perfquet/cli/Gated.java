package dev.perfquet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/// Plants runs in a store, and runs commands on it inside the test's own JVM.
final class Gated {
  final Path folder;
  final Path store;
  private long startNs = 1_800_000_000_000_000_000L;

  Gated(Path folder) {
    this.folder = folder;
    store = folder.resolve("perfquet-data");
  }

  /// Adds runs of about `millis` each, in which a counter and a function are both called `name`.
  void plant(int runs, double millis, String name, Map<String, String> labels) {
    for (int i = 0; i < runs; i++) {
      long ns = Math.round(millis * 1e6 * (1 + 0.001 * (i * 7 % 5)));
      RunWriter run = Store.create(store).newRun();
      run.add(
          new Row(Counters.TABLE)
              .set(Counters.TIME_NS, ns)
              .set(Counters.PMU, "software")
              .set(Counters.EVENT, name)
              .set(Counters.VALUE, (double) ns)
              .set(Counters.ENABLED_NS, ns)
              .set(Counters.RUNNING_NS, ns)
              .set(Counters.STATUS, Counters.COUNTED));
      run.add(
          new Row(Samples.TABLE)
              .set(Samples.TIME_NS, 0)
              .set(Samples.EVENT, "cpu-clock")
              .set(Samples.SYMBOL, name)
              .set(Samples.PERIOD, ns));
      startNs += 1_000_000_000;
      run.finish(
          new Row(Runs.TABLE)
              .set(Runs.NAME, name)
              .set(Runs.STATUS, Runs.COMPLETE)
              .set(Runs.SOURCE, "record")
              .set(Runs.TARGET, "command")
              .set(Runs.LABELS, labels)
              .set(Runs.ARGS_DIGEST, "0000")
              .set(Runs.EXIT_CODE, 0)
              .set(Runs.START_UNIX_NS, startNs)
              .set(Runs.DURATION_NS, ns)
              .set(Runs.WALL_NS, ns)
              .set(Runs.USER_NS, ns)
              .set(Runs.SYSTEM_NS, 0));
    }
  }

  Cli.Result run(String... arguments) throws IOException {
    Path out = folder.resolve("out");
    Files.writeString(out, "");
    PrintStream real = System.err;
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    System.setErr(new PrintStream(err, true, UTF_8));
    try {
      int status =
          Main.run(Cli.join(List.of(arguments), "--store", store.toString(), "-o", out.toString()));
      return new Cli.Result(status, Cli.read(out), err.toString(UTF_8));
    } finally {
      System.setErr(real);
    }
  }
}
