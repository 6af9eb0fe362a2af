package dev.perfquet.formats.parquet;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/// Streams chosen columns of a file that [ParquetWriter] wrote, a page of rows at a time.
public final class ParquetReader implements AutoCloseable {
  /// A file ends with its footer's length and four magic bytes.
  private static final int TAIL_BYTES = 8;

  private final List<Column> columns;
  private final Dictionary names;
  private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
  private final Map<List<String>, ChunkReader> readers = new HashMap<>();
  private @Nullable ForkJoinTask<Batch> ahead;

  /// One reader serves many files in turn. It codes their strings in `names`.
  public ParquetReader(List<Column> columns, Dictionary names) {
    this.columns = columns.stream().distinct().toList();
    this.names = names;
  }

  /// Reads a file whose checksum was found right.
  public void scan(byte[] file, Consumer<Batch> consumer) throws IOException {
    int footerEnd = file.length - TAIL_BYTES;
    int footerBytes = ByteBuffer.wrap(file).order(LITTLE_ENDIAN).getInt(footerEnd);
    InputStream footer = new ByteArrayInputStream(file, footerEnd - footerBytes, footerBytes);
    for (RowGroup group : requireNonNull(Util.readFileMetaData(footer).getRow_groups())) {
      for (Column column : columns) {
        for (List<String> leaf : leaves(column)) {
          readers
              .computeIfAbsent(leaf, _ -> new ChunkReader(column.type(), names, zstd))
              .open(file, chunk(group, leaf));
        }
      }
      scanPages(group.getNum_rows(), consumer);
    }
  }

  /// Another core, if one is free, decodes each page while the consumer has the one before.
  private void scanPages(long rows, Consumer<Batch> consumer) {
    for (long done = 0; done < rows; done += ChunkWriter.PAGE_ROWS) {
      Batch batch = ahead == null ? page(rows - done) : ahead.join();
      long left = rows - done - batch.rows();
      ahead = left == 0 ? null : ForkJoinTask.adapt(() -> page(left)).fork();
      consumer.accept(batch);
    }
  }

  private Batch page(long rowsLeft) {
    int rows = (int) Math.min(rowsLeft, ChunkWriter.PAGE_ROWS);
    Map<Column, Cells> cells = new HashMap<>();
    try {
      for (Column column : columns) {
        cells.put(column, cells(column, rows));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Batch(rows, names, cells);
  }

  private static ColumnMetaData chunk(RowGroup group, List<String> leaf) throws IOException {
    for (ColumnChunk chunk : requireNonNull(group.getColumns())) {
      ColumnMetaData described = requireNonNull(chunk.getMeta_data());
      if (leaf.equals(described.getPath_in_schema())) {
        return described;
      }
    }
    throw new IOException("it has no column " + leaf.getFirst());
  }

  private static List<List<String>> leaves(Column column) {
    String name = column.name();
    return switch (column.type()) {
      case TEXT_LIST -> List.of(List.of(name, "list", "element"));
      case TEXT_MAP ->
          List.of(List.of(name, "key_value", "key"), List.of(name, "key_value", "value"));
      default -> List.of(List.of(name));
    };
  }

  private Cells cells(Column column, int rows) throws IOException {
    List<List<String>> leaves = leaves(column);
    Cells first = requireNonNull(readers.get(leaves.getFirst())).next(rows);
    if (leaves.size() == 1) {
      return first;
    }
    long[] mapped = requireNonNull(readers.get(leaves.getLast())).next(rows).values;
    long[] pairs = new long[2 * first.starts[rows]];
    Arrays.setAll(pairs, i -> i % 2 == 0 ? first.values[i / 2] : mapped[i / 2]);
    return new Cells(pairs, Arrays.stream(first.starts).map(start -> 2 * start).toArray());
  }

  @Override
  public void close() {
    if (ahead != null) {
      ahead.quietlyJoin();
    }
    zstd.close();
  }
}
