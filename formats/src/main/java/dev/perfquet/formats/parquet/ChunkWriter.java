package dev.perfquet.formats.parquet;

import com.github.luben.zstd.Zstd;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Order;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.LongArrayList;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForInteger;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForLong;
import org.apache.parquet.column.values.plain.BooleanPlainValuesWriter;
import org.apache.parquet.column.values.plain.PlainValuesWriter;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/// Encodes one leaf column as pages, overwriting its cells as it goes.
///
/// Strings arrive as codes, so the dictionary is built here from integers. parquet-java's own
/// column writer would hash every string again, which takes three times as long.
final class ChunkWriter {
  /// Part of the store's format, as the reader takes a page of each column to hold the same rows.
  static final int PAGE_ROWS = 1 << 16;

  private static final int MOST_DISTINCT_NUMBERS = 1 << 16;
  private static final int RECENT = 1 << 10;
  private static final int ZSTD_LEVEL = 3;
  private static final int FIRST_SLAB = 1 << 10;
  private static final int LARGEST_SLAB = 1 << 20;
  private static final HeapByteBufferAllocator HEAP = HeapByteBufferAllocator.getInstance();

  private final ParquetFileWriter file;
  private final ColumnDescriptor leaf;
  private final PrimitiveTypeName type;
  private final int rows;
  private final long[] values;
  private final int[] starts;
  private final Dictionary names;
  private final Statistics<?> bounds;
  private final LongArrayList distinct = new LongArrayList(16, Cells.NULL);

  /// For each of [#distinct], its place in the file's dictionary.
  private int[] ranks = {};

  private int[] scratch = {};

  ChunkWriter(
      ParquetFileWriter file, ColumnDescriptor leaf, int rows, Cells cells, Dictionary names) {
    this.file = file;
    this.leaf = leaf;
    this.type = leaf.getPrimitiveType().getPrimitiveTypeName();
    this.rows = rows;
    this.values = cells.values;
    this.starts = cells.starts;
    this.names = names;
    this.bounds = Statistics.createStats(leaf.getPrimitiveType());
  }

  /// A column that is `ascending` has few repeats, and is not tried as a dictionary.
  void write(boolean ascending) throws IOException {
    int levels = 0;
    for (int row = 0; row < rows; row += PAGE_ROWS) {
      levels += levelCount(row, Math.min(rows, row + PAGE_ROWS));
    }
    file.startColumn(leaf, levels, CompressionCodecName.ZSTD);
    boolean coded = !ascending && replaceByCodes();
    if (coded) {
      ValuesWriter entries = new PlainValuesWriter(FIRST_SLAB, LARGEST_SLAB, HEAP);
      int[] order = dictionaryOrder();
      ranks = new int[order.length];
      for (int i = 0; i < order.length; i++) {
        put(entries, bounds, distinct.getLong(order[i]));
        ranks[order[i]] = i;
      }
      byte[] page = flatten(entries.getBytes());
      file.writeDictionaryPage(
          new DictionaryPage(compress(page), page.length, distinct.size(), Encoding.PLAIN));
    }
    for (int row = 0; row < rows; row += PAGE_ROWS) {
      writePage(row, Math.min(rows, row + PAGE_ROWS), coded);
    }
    file.endColumn();
  }

  /// In order, neighbours share bytes, and addresses take half the room.
  private int[] dictionaryOrder() {
    int count = distinct.size();
    return type == PrimitiveTypeName.BINARY
        ? IntStream.range(0, count)
            .boxed()
            .sorted(Comparator.comparing(i -> names.text(distinct.getLong(i))))
            .mapToInt(i -> i)
            .toArray()
        : Order.sort(distinct.toLongArray(), count, new int[count], new int[count]);
  }

  private boolean repeated() {
    return starts.length > 0;
  }

  private int firstValue(int row) {
    return repeated() ? starts[row] : row;
  }

  private int levelCount(int fromRow, int toRow) {
    int count = firstValue(toRow) - firstValue(fromRow);
    for (int row = fromRow; repeated() && row < toRow; row++) {
      count += starts[row] == starts[row + 1] ? 1 : 0;
    }
    return count;
  }

  /// Replaces each value by its place in [#distinct], unless a dictionary would not pay.
  private boolean replaceByCodes() {
    if (type == PrimitiveTypeName.BOOLEAN || type == PrimitiveTypeName.DOUBLE) {
      return false;
    }
    int count = firstValue(rows);
    int limit =
        type == PrimitiveTypeName.BINARY
            ? Integer.MAX_VALUE
            : Math.min(MOST_DISTINCT_NUMBERS, count - count / 4);
    Long2LongHashMap places = new Long2LongHashMap(-1);
    long[] recent = new long[RECENT];
    int[] recentPlaces = new int[RECENT];
    Arrays.fill(recent, Cells.NULL);
    for (int i = 0; i < count; i++) {
      long value = values[i];
      if (value == Cells.NULL) {
        continue;
      }
      int slot = (int) value & (RECENT - 1);
      if (recent[slot] != value) {
        int place = (int) places.get(value);
        if (place < 0) {
          place = distinct.size();
          if (place == limit) {
            restore(i);
            return false;
          }
          places.put(value, place);
          distinct.addLong(value);
        }
        recent[slot] = value;
        recentPlaces[slot] = place;
      }
      values[i] = recentPlaces[slot];
    }
    return !distinct.isEmpty();
  }

  private void restore(int count) {
    for (int i = 0; i < count; i++) {
      if (values[i] != Cells.NULL) {
        values[i] = distinct.getLong((int) values[i]);
      }
    }
  }

  private void writePage(int fromRow, int toRow, boolean coded) throws IOException {
    int from = firstValue(fromRow);
    int to = firstValue(toRow);
    int present = 0;
    for (int i = from; i < to; i++) {
      present += values[i] == Cells.NULL ? 0 : 1;
    }
    // With a dictionary, the whole chunk's bounds stand for each page's.
    Statistics<?> statistics =
        coded && present > 0 ? bounds.copy() : Statistics.createStats(leaf.getPrimitiveType());
    int levelCount = levelCount(fromRow, toRow);
    statistics.incrementNumNulls(levelCount - present);
    BytesInput data;
    Encoding encoding;
    if (coded) {
      data = encodeCodes(from, to, present);
      encoding = Encoding.RLE_DICTIONARY;
    } else {
      ValuesWriter writer = valuesWriter(present);
      for (int i = from; i < to; i++) {
        if (values[i] != Cells.NULL) {
          put(writer, statistics, values[i]);
        }
      }
      data = writer.getBytes();
      encoding = writer.getEncoding();
    }
    byte[] page = flatten(BytesInput.concat(levels(fromRow, toRow, present), data));
    file.writeDataPage(
        levelCount,
        page.length,
        compress(page),
        statistics,
        toRow - fromRow,
        Encoding.RLE,
        Encoding.RLE,
        encoding);
  }

  private BytesInput encodeCodes(int from, int to, int present) {
    if (distinct.size() == 1 || present == 0) {
      return BytesInput.concat(BytesInput.from(new byte[] {1}), Hybrid.repeat(0, present));
    }
    int width = Math.max(1, BytesUtils.getWidthFromMaxInt(distinct.size() - 1));
    // zstd models whole bytes, so it shrinks skewed codes far more if each starts on a byte.
    if (width > 2) {
      width = (width + 7) & ~7;
    }
    int[] codes = scratch(present);
    int count = 0;
    for (int i = from; i < to; i++) {
      if (values[i] != Cells.NULL) {
        codes[count++] = ranks[(int) values[i]];
      }
    }
    return BytesInput.concat(
        BytesInput.from(new byte[] {(byte) width}), Hybrid.pack(codes, count, width));
  }

  private int[] scratch(int length) {
    scratch = scratch.length < length ? new int[length] : scratch;
    return scratch;
  }

  private ValuesWriter valuesWriter(int present) {
    return switch (type) {
      case BOOLEAN -> new BooleanPlainValuesWriter();
      case PrimitiveTypeName t when present > 0 && t == PrimitiveTypeName.INT32 ->
          new DeltaBinaryPackingValuesWriterForInteger(FIRST_SLAB, LARGEST_SLAB, HEAP);
      case PrimitiveTypeName t when present > 0 && t == PrimitiveTypeName.INT64 ->
          new DeltaBinaryPackingValuesWriterForLong(FIRST_SLAB, LARGEST_SLAB, HEAP);
      default -> new PlainValuesWriter(FIRST_SLAB, LARGEST_SLAB, HEAP);
    };
  }

  private void put(ValuesWriter writer, Statistics<?> statistics, long cell) {
    switch (type) {
      case INT64 -> {
        writer.writeLong(cell);
        statistics.updateStats(cell);
      }
      case INT32 -> {
        writer.writeInteger((int) cell);
        statistics.updateStats((int) cell);
      }
      case BOOLEAN -> {
        writer.writeBoolean(cell != 0);
        statistics.updateStats(cell != 0);
      }
      case DOUBLE -> {
        writer.writeDouble(Double.longBitsToDouble(cell));
        statistics.updateStats(Double.longBitsToDouble(cell));
      }
      default -> {
        Binary text = Binary.fromString(names.text(cell));
        writer.writeBytes(text);
        statistics.updateStats(text);
      }
    }
  }

  /// Encodes which rows are null, or for a repeated column where each row starts and which are
  /// empty.
  private BytesInput levels(int fromRow, int toRow, int present) {
    int count = toRow - fromRow;
    if (repeated()) {
      return BytesInput.concat(listLevels(fromRow, toRow, false), listLevels(fromRow, toRow, true));
    } else if (present == 0 || present == count) {
      return sized(Hybrid.repeat(Math.min(1, present), count));
    }
    int[] defined = scratch(count);
    for (int row = fromRow; row < toRow; row++) {
      defined[row - fromRow] = values[row] == Cells.NULL ? 0 : 1;
    }
    return sized(Hybrid.pack(defined, count, 1));
  }

  /// Encodes a 1 for each element that continues its row, or with `defined` for each that exists.
  private BytesInput listLevels(int fromRow, int toRow, boolean defined) {
    int count = levelCount(fromRow, toRow);
    int[] bits = scratch(count);
    Arrays.fill(bits, 0, count, 1);
    for (int row = fromRow, at = 0; row < toRow; row++) {
      int length = starts[row + 1] - starts[row];
      bits[at] = defined && length > 0 ? 1 : 0;
      at += Math.max(1, length);
    }
    return sized(Hybrid.pack(bits, count, 1));
  }

  private static BytesInput sized(BytesInput bytes) {
    return BytesInput.concat(BytesInput.fromInt((int) bytes.size()), bytes);
  }

  private static byte[] flatten(BytesInput bytes) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream((int) bytes.size());
    bytes.writeAllTo(out);
    return out.toByteArray();
  }

  private static BytesInput compress(byte[] page) {
    return BytesInput.from(Zstd.compress(page, ZSTD_LEVEL));
  }
}
