package dev.perfquet.formats.parquet;

import dev.hardwood.HardwoodContext;
import dev.hardwood.InputFile;
import dev.hardwood.reader.ColumnReader;
import dev.hardwood.reader.ColumnReaders;
import dev.hardwood.reader.ParquetFileReader;
import dev.hardwood.reader.Validity;
import dev.hardwood.schema.ColumnProjection;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Type;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/// Streams chosen columns of a Parquet file as batches.
public final class ParquetReader {
  private static final int BATCH_ROWS = 1 << 14;

  /// Its threads are daemons, and serve every file that the process reads.
  private static final HardwoodContext CONTEXT = HardwoodContext.create();

  private ParquetReader() {}

  /// Reads a file that is in memory, coding its strings in `names`.
  public static void scan(
      ByteBuffer file, List<Column> columns, Dictionary names, Consumer<Batch> consumer)
      throws IOException {
    String[] leaves =
        columns.stream().flatMap(column -> leaves(column).stream()).toArray(String[]::new);
    try (ParquetFileReader reader = ParquetFileReader.open(InputFile.of(file), CONTEXT);
        ColumnReaders readers =
            reader
                .buildColumnReaders(ColumnProjection.columns(leaves))
                .batchSize(Math.clamp(reader.getFileMetaData().numRows(), 1, BATCH_ROWS))
                .build()) {
      while (readers.nextBatch()) {
        Map<Column, Cells> cells = new HashMap<>();
        for (Column column : columns) {
          cells.put(column, cells(readers, column, names));
        }
        consumer.accept(new Batch(readers.getRecordCount(), names, cells));
      }
    }
  }

  private static List<String> leaves(Column column) {
    return switch (column.type()) {
      case TEXT_LIST -> List.of(column.name() + ".list.element");
      case TEXT_MAP ->
          List.of(column.name() + ".key_value.key", column.name() + ".key_value.value");
      default -> List.of(column.name());
    };
  }

  private static Cells cells(ColumnReaders readers, Column column, Dictionary names) {
    List<String> leaves = leaves(column);
    ColumnReader reader = readers.getColumnReader(leaves.getFirst());
    long[] values = values(reader, column.type(), names);
    if (!column.type().repeated()) {
      return new Cells(values);
    }
    int[] starts = reader.getLayerOffsets(0);
    if (column.type() == Type.TEXT_LIST) {
      return new Cells(values, starts);
    }
    long[] mapped = values(readers.getColumnReader(leaves.getLast()), column.type(), names);
    long[] pairs = new long[2 * values.length];
    Arrays.setAll(pairs, i -> i % 2 == 0 ? values[i / 2] : mapped[i / 2]);
    return new Cells(pairs, Arrays.stream(starts).map(start -> 2 * start).toArray());
  }

  private static long[] values(ColumnReader reader, Type type, Dictionary names) {
    int count = reader.getValueCount();
    long[] values =
        type == Type.LONG || type == Type.TIMESTAMP ? reader.getLongs() : new long[count];
    switch (type) {
      case LONG, TIMESTAMP -> {}
      case INT -> {
        int[] ints = reader.getInts();
        for (int i = 0; i < count; i++) {
          values[i] = ints[i];
        }
      }
      case DOUBLE -> {
        double[] doubles = reader.getDoubles();
        Arrays.setAll(values, i -> Cells.ofDouble(doubles[i]));
      }
      case BOOLEAN -> {
        boolean[] flags = reader.getBooleans();
        Arrays.setAll(values, i -> flags[i] ? 1 : 0);
      }
      case TEXT, TEXT_LIST, TEXT_MAP -> {
        byte[] bytes = reader.getBinaryValues();
        int[] starts = reader.getBinaryOffsets();
        // Many columns, such as a sample's event, hold one string from end to end.
        int width = count == 0 ? 0 : starts[1] - starts[0];
        int alike = 1;
        while (alike < count && starts[alike + 1] - starts[alike] == width) {
          alike++;
        }
        boolean constant =
            alike == count
                && Arrays.equals(
                    bytes, starts[0], starts[count - 1], bytes, starts[1], starts[count]);
        for (int i = 0; i < count; i++) {
          values[i] = constant && i > 0 ? values[0] : names.code(bytes, starts[i], starts[i + 1]);
        }
      }
    }
    Validity validity = reader.getLeafValidity();
    if (validity.hasNulls()) {
      for (int i = 0; i < count; i++) {
        if (validity.isNull(i)) {
          values[i] = Cells.NULL;
        }
      }
    }
    return values;
  }
}
