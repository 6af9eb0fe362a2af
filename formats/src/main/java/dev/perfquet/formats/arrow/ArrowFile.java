package dev.perfquet.formats.arrow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Type;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/// Writes a table as an Arrow IPC file, with the columns and types that it has in Parquet.
public final class ArrowFile implements AutoCloseable {
  private final Table table;
  private final BufferAllocator allocator = new RootAllocator();
  private final VectorSchemaRoot root;
  private final ArrowFileWriter writer;
  private final Long2ObjectHashMap<byte[]> encoded = new Long2ObjectHashMap<>();
  private Dictionary names = new Dictionary();

  public ArrowFile(Table table, OutputStream out) {
    this.table = table;
    root =
        VectorSchemaRoot.create(
            new Schema(
                Stream.concat(
                        Stream.of(field("run_id", Type.TEXT)),
                        table.columns().stream().map(column -> field(column.name(), column.type())))
                    .toList()),
            allocator);
    writer = new ArrowFileWriter(root, null, Channels.newChannel(out));
  }

  private static Field field(String name, Type type) {
    return switch (type) {
      case INT -> Field.nullable(name, new ArrowType.Int(Integer.SIZE, true));
      case LONG -> Field.nullable(name, new ArrowType.Int(Long.SIZE, true));
      case DOUBLE ->
          Field.nullable(name, new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
      case BOOLEAN -> Field.nullable(name, ArrowType.Bool.INSTANCE);
      case TIMESTAMP -> Field.nullable(name, new ArrowType.Timestamp(TimeUnit.MICROSECOND, "UTC"));
      case TEXT -> Field.nullable(name, ArrowType.Utf8.INSTANCE);
      case TEXT_LIST ->
          new Field(
              name,
              FieldType.nullable(ArrowType.List.INSTANCE),
              List.of(Field.notNullable("element", ArrowType.Utf8.INSTANCE)));
      case TEXT_MAP ->
          new Field(
              name,
              FieldType.nullable(new ArrowType.Map(false)),
              List.of(
                  new Field(
                      "entries",
                      FieldType.notNullable(ArrowType.Struct.INSTANCE),
                      List.of(
                          Field.notNullable("key", ArrowType.Utf8.INSTANCE),
                          Field.notNullable("value", ArrowType.Utf8.INSTANCE)))));
    };
  }

  /// Writes a batch of all of the table's columns.
  public void add(String runId, Batch batch) throws IOException {
    if (!batch.names().equals(names)) {
      names = batch.names();
      encoded.clear();
    }
    root.getFieldVectors().forEach(FieldVector::reset);
    byte[] id = runId.getBytes(UTF_8);
    for (int i = 0; i < batch.rows(); i++) {
      ((VarCharVector) root.getVector(0)).setSafe(i, id);
    }
    for (Column column : table.columns()) {
      FieldVector vector = root.getVector(column.index() + 1);
      Cells cells = batch.cells(column);
      for (int i = 0; i < batch.rows(); i++) {
        if (vector instanceof ListVector list) {
          setAll(list, i, cells);
        } else {
          set(vector, i, cells.values[i]);
        }
      }
    }
    root.setRowCount(batch.rows());
    writer.writeBatch();
  }

  private void setAll(ListVector list, int row, Cells cells) {
    int first = list.startNewValue(row);
    int count = 0;
    for (int i = cells.starts[row]; i < cells.starts[row + 1]; count++) {
      if (list.getDataVector() instanceof StructVector entries) {
        entries.setIndexDefined(first + count);
        for (FieldVector part : entries.getChildrenFromFields()) {
          set(part, first + count, cells.values[i++]);
        }
      } else {
        set(list.getDataVector(), first + count, cells.values[i++]);
      }
    }
    list.endValue(row, count);
  }

  private void set(FieldVector vector, int row, long cell) {
    if (cell != Cells.NULL) {
      switch (vector) {
        case BigIntVector longs -> longs.setSafe(row, cell);
        case IntVector ints -> ints.setSafe(row, (int) cell);
        case Float8Vector doubles -> doubles.setSafe(row, Double.longBitsToDouble(cell));
        case BitVector flags -> flags.setSafe(row, (int) cell);
        case TimeStampVector times -> times.setSafe(row, cell);
        default ->
            ((VarCharVector) vector)
                .setSafe(
                    row,
                    encoded.computeIfAbsent(
                        cell, (LongFunction<byte[]>) code -> names.text(code).getBytes(UTF_8)));
      }
    }
  }

  /// Writes the footer, without which no reader takes the file.
  public void finish() throws IOException {
    writer.end();
  }

  @Override
  public void close() {
    root.close();
    allocator.close();
  }
}
