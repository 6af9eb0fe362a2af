package dev.perfquet.formats.journal;

import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.jspecify.annotations.Nullable;

/// Fills an Arrow batch with one table's rows, without allocating: `row().set(A, 1).set(B, name)`.
///
/// A column that is not set is null. Text is stored as int32 codes and a double as its bits. A
/// repeated column is two fields: each row's length, and the codes of all rows.
public final class TableWriter implements AutoCloseable {
  private static final int FIRST_CAPACITY = 256;

  private final SegmentNames names;
  private final BaseFixedWidthVector[] vectors;
  private final @Nullable IntVector[] elements;
  private final int[] elementCounts;
  private int capacity = FIRST_CAPACITY;
  private int row = -1;

  TableWriter(Table table, SegmentNames names, BufferAllocator allocator) {
    this.names = names;
    int count = table.columns().size();
    vectors = new BaseFixedWidthVector[count];
    elements = new IntVector[count];
    elementCounts = new int[count];
    for (Column column : table.columns()) {
      BaseFixedWidthVector vector =
          Frame.wide(column)
              ? new BigIntVector(column.name(), allocator)
              : new IntVector(column.name(), allocator);
      vector.allocateNew(capacity);
      vectors[column.index()] = vector;
      if (column.type().repeated()) {
        elements[column.index()] = new IntVector(column.name(), allocator);
      }
    }
  }

  /// Starts the next row.
  public TableWriter row() {
    if (++row == capacity) {
      capacity *= 2;
      for (BaseFixedWidthVector vector : vectors) {
        while (vector.getValueCapacity() < capacity) {
          vector.reAlloc();
        }
      }
    }
    return this;
  }

  /// Sets an integer or timestamp. [Cells#NULL] leaves it null.
  public TableWriter set(Column column, long value) {
    if (value != Cells.NULL) {
      if (vectors[column.index()] instanceof IntVector narrow) {
        narrow.set(row, (int) value);
      } else {
        ((BigIntVector) vectors[column.index()]).set(row, value);
      }
    }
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
    Objects.requireNonNull(elements[index]).setSafe(elementCounts[index]++, code);
    IntVector lengths = (IntVector) vectors[index];
    lengths.set(row, lengths.isNull(row) ? 1 : lengths.get(row) + 1);
    return this;
  }

  /// Adds a whole row. This allocates, so it suits tables with few rows.
  public void add(Row values) {
    row();
    Batch batch = Batch.of(values.table(), List.of(values));
    for (Column column : values.table().columns()) {
      Cells cells = batch.cells(column);
      if (column.type().repeated()) {
        for (long code : cells.values) {
          appendCode(column, names.code(batch.names().text(code)));
        }
      } else if (column.type().coded()) {
        setText(column, batch.names().textOrNull(cells.values[0]));
      } else {
        set(column, cells.values[0]);
      }
    }
  }

  int rows() {
    return row + 1;
  }

  /// Returns the rows so far, which stay valid until [#clear].
  ArrowRecordBatch batch() {
    List<ArrowFieldNode> nodes = new ArrayList<>();
    List<ArrowBuf> buffers = new ArrayList<>();
    for (int i = 0; i < vectors.length; i++) {
      Frame.addField(vectors[i], rows(), nodes, buffers);
      IntVector codes = elements[i];
      if (codes != null) {
        Frame.addField(codes, elementCounts[i], nodes, buffers);
      }
    }
    return new ArrowRecordBatch(rows(), nodes, buffers);
  }

  void clear() {
    for (BaseFixedWidthVector vector : vectors) {
      vector.reset();
    }
    Arrays.fill(elementCounts, 0);
    row = -1;
  }

  @Override
  public void close() {
    for (int i = 0; i < vectors.length; i++) {
      vectors[i].close();
      IntVector codes = elements[i];
      if (codes != null) {
        codes.close();
      }
    }
  }
}
