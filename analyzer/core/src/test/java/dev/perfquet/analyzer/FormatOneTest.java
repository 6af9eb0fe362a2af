package dev.perfquet.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.formats.parquet.ParquetReader;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// A store of format version 1 opens, for good. If this fails, mend the code and not the store.
class FormatOneTest {
  private static final Path ROOT =
      Path.of(System.getProperty("perfquet.root"), "datasets/format-1/store");

  private final Store store = Store.asItIs(ROOT);

  private StoredRun run(String name) {
    return store.run(
        store.describe(store.runIds()).entrySet().stream()
            .filter(run -> name.equals(run.getValue().text(Runs.NAME)))
            .findFirst()
            .orElseThrow()
            .getKey());
  }

  private RunReport report(String name) {
    try (StoredRun run = run(name)) {
      return Analyzer.analyze(run, List.of());
    }
  }

  @Test
  void everyFileIsIntactAndHasTodaysColumns() throws IOException {
    assertThat(store.verify().damage()).isEmpty();
    Map<String, Integer> rows = new HashMap<>();
    try (Stream<Path> all = Files.walk(ROOT)) {
      for (Path file : all.filter(each -> each.toString().endsWith(".parquet")).toList()) {
        Table table =
            Tables.ALL.stream()
                .filter(each -> file.startsWith(ROOT.resolve(each.name())))
                .findFirst()
                .orElseThrow();
        try (ParquetReader reader = new ParquetReader(table.columns(), new Dictionary())) {
          reader.scan(
              Files.readAllBytes(file),
              batch -> rows.merge(table.name(), batch.rows(), Integer::sum));
        }
      }
    }
    // As pyarrow counts them.
    assertThat(rows)
        .containsAllEntriesOf(
            Map.of(
                "runs",
                4,
                "samples",
                362,
                "switches",
                470,
                "regions",
                40,
                "gpu_ops",
                34,
                "metrics",
                13,
                "findings",
                3));
  }

  @Test
  void itsRunsStillTellTheirStories() {
    assertThat(report("stacks").metrics()).containsEntry("wall_ns", 302_890_485L);
    assertThat(report("stacks").findings()).extracting(Finding::kind).contains(CheckKind.CPU_WAIT);
    assertThat(report("regions").metrics()).containsEntry("region.outer.count", 20L);
    assertThat(report("gpu").metrics().get("gpu.busy_ns").longValue()).isPositive();
    assertThat(report("pruned").findings())
        .extracting(Finding::kind)
        .containsExactly(CheckKind.DEADLINE, CheckKind.CPU_WAIT, CheckKind.CPU_WAIT);
    try (StoredRun killed = run("killed")) {
      assertThat(killed.info().text(Runs.STATUS)).isEqualTo(Runs.INTERRUPTED);
      assertThat(killed.rows(Samples.TABLE))
          .extracting(row -> row.text(Samples.SYMBOL))
          .contains("hash_block");
    }
  }
}
