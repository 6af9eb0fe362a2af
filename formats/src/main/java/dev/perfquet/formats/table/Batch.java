package dev.perfquet.formats.table;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.agrona.collections.LongArrayList;

/// Some columns of a stretch of rows. A reader may reuse the arrays once its consumer returns.
public record Batch(int rows, Dictionary names, Map<Column, Cells> columns)
    implements ColumnSource {
  /// Returns a batch of every column of `rows`.
  public static Batch of(Table table, List<Row> rows) {
    Dictionary names = new Dictionary();
    Map<Column, Cells> columns = new HashMap<>();
    for (Column column : table.columns()) {
      LongArrayList values = new LongArrayList(rows.size() + 1, Long.MAX_VALUE);
      int[] starts = new int[rows.size() + 1];
      for (int i = 0; i < rows.size(); i++) {
        rows.get(i).encode(column, names::code, values::addLong);
        starts[i + 1] = values.size();
      }
      long[] cells = values.toLongArray();
      columns.put(column, column.type().repeated() ? new Cells(cells, starts) : new Cells(cells));
    }
    return new Batch(rows.size(), names, columns);
  }

  @Override
  public Cells cells(Column column) {
    return Objects.requireNonNull(columns.get(column), column.name());
  }

  public long[] values(Column column) {
    return cells(column).values;
  }

  /// Returns one row as objects, for tables that are small.
  public Row row(Table table, int index) {
    return row(table, index, columns.keySet());
  }

  /// Returns some columns of one row.
  public Row row(Table table, int index, Collection<Column> wanted) {
    Row row = new Row(table);
    wanted.forEach(column -> row.decode(column, cells(column), index, names));
    return row;
  }
}
