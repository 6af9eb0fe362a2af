package dev.perfquet.spark;

import dev.perfquet.analyzer.Analyzer;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.SavedResults;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.SavedFindings;
import dev.perfquet.formats.table.SavedMetrics;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;

/// A store of eight hosts that run one job. `h3` is slow and so misses its deadline, and `h5` has a
/// dead counter.
record PlantedFleet(Path root, Map<String, String> expected) {
  static PlantedFleet of(Path root, int runs) {
    Store store = Store.create(root);
    Random random = new Random(1);
    Map<String, String> expected = new TreeMap<>();
    for (int i = 0; i < runs; i++) {
      long wallNs = (i % 8 == 3 ? 1_600_000_000L : 1_000_000_000L) + random.nextInt(20_000_000);
      boolean dead = i % 8 == 5;
      RunWriter writer = store.newRun();
      writer.add(
          new Row(Counters.TABLE)
              .set(Counters.TIME_NS, wallNs)
              .set(Counters.PMU, "cpu")
              .set(Counters.EVENT, "instructions")
              .set(Counters.VALUE, dead ? null : (Double) 1e9)
              .set(Counters.ENABLED_NS, wallNs)
              .set(Counters.RUNNING_NS, dead ? 0 : wallNs)
              .set(Counters.STATUS, dead ? Counters.NOT_COUNTED : Counters.COUNTED));
      for (int region = 0; region < 100; region++) {
        long startNs = region * 9_000_000L;
        writer.add(
            new Row(Regions.TABLE)
                .set(Regions.REGION_ID, region)
                .set(Regions.NAME, "step")
                .set(Regions.PID, 1)
                .set(Regions.TID, 1)
                .set(Regions.START_NS, startNs)
                .set(
                    Regions.END_NS,
                    startNs
                        + (random.nextInt(200) == 0 ? 8_000_000 : 1_000_000)
                        + random.nextInt(9_999)));
      }
      writer.finish(
          new Row(Runs.TABLE)
              .set(Runs.NAME, "job")
              .set(Runs.HOST, "h" + i % 8)
              .set(Runs.SOURCE, "record")
              .set(Runs.STATUS, Runs.COMPLETE)
              .set(Runs.TARGET, "command")
              .set(Runs.ARGS_DIGEST, "0000")
              .set(Runs.EXIT_CODE, 0)
              .set(Runs.START_UNIX_NS, 0)
              .set(Runs.DURATION_NS, wallNs)
              .set(Runs.WALL_NS, wallNs)
              .set(Runs.DEADLINES, List.of("1.5s", "region:step=5ms")));
      try (StoredRun run = store.run(writer.runId())) {
        RunReport report = Analyzer.analyze(run, List.of());
        List<Row> metrics = SavedResults.metrics(run, report);
        metrics.forEach(row -> row.set(SavedMetrics.VALUE, row.real(SavedMetrics.VALUE)));
        expected.put(run.id(), metrics + "\n" + SavedResults.findings(report));
      }
    }
    return new PlantedFleet(root, expected);
  }

  /// Returns the saved results by run, in the form of `expected`, which the local analyzer gave.
  Map<String, String> saved() {
    Store store = Store.asItIs(root);
    return store.runIds().stream()
        .filter(id -> SavedResults.saved(store, id))
        .collect(
            Collectors.toMap(
                id -> id,
                id ->
                    store.results(id).read(SavedMetrics.TABLE)
                        + "\n"
                        + store.results(id).read(SavedFindings.TABLE)));
  }

  Path file(String table, String runId) {
    return root.resolve(table + "/date=1970-01-01/" + runId + "-000000.parquet");
  }
}
