package dev.perfquet.formats.parquet;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.ColumnSource;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Type;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;

/// Writes rows as a Parquet file of one row group, with zstd and a CRC on every page.
public final class ParquetWriter {
  private static final int STATISTICS_BYTES = 64;

  private ParquetWriter() {}

  /// Writes `rows`, in their order, to `path`.
  public static void write(Path path, Table table, String runId, ColumnSource rows)
      throws IOException {
    MessageType schema = ParquetSchema.of(table);
    try (ParquetFileWriter file =
        new ParquetFileWriter(
            new LocalOutputFile(path),
            schema,
            ParquetFileWriter.Mode.OVERWRITE,
            0,
            0,
            STATISTICS_BYTES,
            STATISTICS_BYTES,
            true)) {
      file.start();
      int count = rows.rows();
      if (count > 0) {
        file.startBlock(count);
        Iterator<ColumnDescriptor> leaves = schema.getColumns().iterator();
        Dictionary onlyId = new Dictionary();
        onlyId.code(runId);
        long[] spare = new long[count];
        new ChunkWriter(file, leaves.next(), count, new Cells(spare), onlyId).write(false);
        for (Column column : table.columns()) {
          Cells cells = rows.take(column, spare);
          for (Cells leaf :
              column.type() == Type.TEXT_MAP
                  ? List.of(half(cells, 0), half(cells, 1))
                  : List.of(cells)) {
            new ChunkWriter(file, leaves.next(), count, leaf, rows.names())
                .write(column.equals(table.order()) && column.type() == Type.LONG);
          }
        }
        file.endBlock();
      }
      file.end(Map.of());
    }
  }

  /// Returns a map column's keys (0) or values (1).
  private static Cells half(Cells pairs, int which) {
    long[] values = new long[pairs.values.length / 2];
    Arrays.setAll(values, i -> pairs.values[2 * i + which]);
    return new Cells(values, Arrays.stream(pairs.starts).map(start -> start / 2).toArray());
  }
}
