package dev.perfquet.formats.store;

import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.util.List;
import java.util.stream.IntStream;

/// One run's rows within a batch, from `from` up to `to`.
public record Slice(Batch batch, int from, int to) {
  public static Slice of(Table table, List<Row> rows) {
    return new Slice(Batch.of(table, rows), 0, rows.size());
  }

  List<Row> rows(Table table) {
    return IntStream.range(from, to).mapToObj(i -> batch.row(table, i)).toList();
  }
}
