package dev.perfquet.analyzer.export;

import dev.perfquet.analyzer.Analyzer;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.SavedResults;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.SavedMetrics;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/// Any table of a run as batches, whether it is recorded, kept in the manifest or worked out.
public final class TableRows {
  private TableRows() {}

  /// Takes a batch of all of a table's columns.
  public interface Batches {
    void add(String runId, Batch batch) throws IOException;
  }

  public static void scan(List<RunSelector.Choice> runs, Table table, Batches batches) {
    for (RunSelector.Choice choice : runs) {
      Consumer<Batch> consumer =
          batch -> {
            try {
              batches.add(choice.runId(), batch);
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          };
      try (StoredRun run = choice.open()) {
        if (table.equals(Runs.TABLE)) {
          consumer.accept(Batch.of(table, List.of(run.info())));
        } else if (Tables.RESULTS.contains(table)) {
          consumer.accept(
              Batch.of(
                  table,
                  Objects.requireNonNullElseGet(
                      choice.store().results(run.id()).read(table), () -> results(run, table))));
        } else {
          run.scan(table, table.columns(), consumer);
        }
      }
    }
  }

  private static List<Row> results(StoredRun run, Table table) {
    RunReport report = Analyzer.analyze(run, List.of());
    return table.equals(SavedMetrics.TABLE)
        ? SavedResults.metrics(run, report)
        : SavedResults.findings(report);
  }
}
