package dev.perfquet.formats.journal;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.util.Arrays;
import java.util.function.ToIntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.jspecify.annotations.Nullable;

/// Collects one table's rows for an Arrow batch, without allocating: `row().set(A, 1).set(B,
/// name)`.
///
/// A column that is not set is null. Text is stored as int32 codes and a double as its bits. A
/// repeated column is two fields: each row's length, and the codes of all rows.
///
/// Cells wait in plain arrays, which spares each the checks and validity bit of an Arrow vector.
public final class TableWriter {
  private static final int FIRST_CAPACITY = 64;

  private final Table table;
  private final SegmentNames names;
  private final long[][] cells;
  private final long[][] elements;
  private final int[] elementCounts;
  private long[] nulls = {};
  private int row = -1;

  TableWriter(Table table, SegmentNames names) {
    this.table = table;
    this.names = names;
    int count = table.columns().size();
    cells = new long[count][0];
    elements = new long[count][0];
    elementCounts = new int[count];
  }

  /// Starts the next row.
  public TableWriter row() {
    if (++row == nulls.length) {
      grow();
    }
    return this;
  }

  private void grow() {
    nulls = new long[Math.max(FIRST_CAPACITY, row + row / 2)];
    Arrays.fill(nulls, Cells.NULL);
    for (int i = 0; i < cells.length; i++) {
      long[] larger = nulls.clone();
      System.arraycopy(cells[i], 0, larger, 0, row);
      cells[i] = larger;
    }
  }

  /// Sets an integer or timestamp. [Cells#NULL] leaves it null.
  public TableWriter set(Column column, long value) {
    cells[column.index()][row] = value;
    return this;
  }

  public TableWriter set(Column column, boolean value) {
    return set(column, value ? 1 : 0);
  }

  public TableWriter set(Column column, @Nullable Name name) {
    return name == null ? this : set(column, names.code(name));
  }

  public TableWriter setText(Column column, @Nullable String text) {
    return text == null ? this : set(column, names.code(text));
  }

  /// Appends to a repeated column.
  public TableWriter append(Column column, Name name) {
    return appendCode(column, names.code(name));
  }

  private TableWriter appendCode(Column column, int code) {
    int index = column.index();
    int count = elementCounts[index]++;
    if (count == elements[index].length) {
      elements[index] = Arrays.copyOf(elements[index], Math.max(FIRST_CAPACITY, count + count / 2));
    }
    elements[index][count] = code;
    long length = cells[index][row];
    cells[index][row] = length == Cells.NULL ? 1 : length + 1;
    return this;
  }

  /// Adds a whole row. This allocates, so it suits tables with few rows.
  public void add(Row values) {
    row();
    ToIntFunction<String> code = names::code;
    for (Column column : table.columns()) {
      values.encode(
          column,
          code,
          column.type().repeated()
              ? cell -> appendCode(column, (int) cell)
              : cell -> set(column, cell));
    }
  }

  int rows() {
    return row + 1;
  }

  /// Moves the rows so far into a batch.
  ArrowRecordBatch take(BufferAllocator allocator) {
    try (BatchBuilder batch = new BatchBuilder(allocator)) {
      for (Column column : table.columns()) {
        int index = column.index();
        batch.add(cells[index], rows(), Frame.wide(column));
        System.arraycopy(nulls, 0, cells[index], 0, rows());
        if (column.type().repeated()) {
          batch.add(elements[index], elementCounts[index], false);
          elementCounts[index] = 0;
        }
      }
      int rows = rows();
      row = -1;
      return batch.build(rows);
    }
  }
}
