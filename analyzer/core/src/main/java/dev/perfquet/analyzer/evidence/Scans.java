package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Table;
import java.util.List;

/// Reads a table a row at a time, without making an object for each.
public final class Scans {
  /// Takes row `i` of some columns, which come in the order that they were asked for.
  public interface Rows {
    void add(long[][] cells, int i);
  }

  private Scans() {}

  public static void forEach(StoredRun run, Table table, List<Column> columns, Rows rows) {
    run.scan(
        table,
        columns,
        batch -> {
          long[][] cells = columns.stream().map(batch::values).toArray(long[][]::new);
          for (int i = 0; i < batch.rows(); i++) {
            rows.add(cells, i);
          }
        });
  }
}
