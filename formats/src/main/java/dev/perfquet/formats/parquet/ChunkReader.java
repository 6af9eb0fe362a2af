package dev.perfquet.formats.parquet;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Type;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.column.values.plain.BinaryPlainValuesReader;
import org.apache.parquet.column.values.plain.BooleanPlainValuesReader;
import org.apache.parquet.column.values.plain.PlainValuesReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/// Decodes the pages of one leaf column, as [ChunkWriter] encodes them.
///
/// A chunk's dictionary is turned into codes once, and its rows are then only integers. The column
/// readers of parquet-java and Hardwood hand over each row's string, and finding its code again
/// took most of a report's time.
final class ChunkReader {
  private static final long[] LEVELS = {0, 1};

  private final Type type;
  private final Dictionary names;
  private final ZstdDecompressCtx zstd;
  private byte[] file = {};
  private int at;
  private long[] dictionary = {};
  private byte[] page = {};
  private long[] older = {};
  private long[] newer = {};
  private long[] defined = {};
  private long[] continued = {};

  ChunkReader(Type type, Dictionary names, ZstdDecompressCtx zstd) {
    this.zstd = zstd;
    this.type = type;
    this.names = names;
  }

  void open(byte[] content, ColumnMetaData chunk) throws IOException {
    file = content;
    at = (int) chunk.getData_page_offset();
    if (chunk.isSetDictionary_page_offset()) {
      at = (int) chunk.getDictionary_page_offset();
      PageHeader header = unpack();
      dictionary = new long[requireNonNull(header.getDictionary_page_header()).getNum_values()];
      decode(
          Encoding.PLAIN,
          ByteBuffer.wrap(page, 0, header.getUncompressed_page_size()),
          dictionary,
          dictionary.length);
    }
  }

  /// Decompresses the next page. Its own CRC is for other readers, as the whole file's has been
  /// checked.
  private PageHeader unpack() throws IOException {
    InputStream rest = new ByteArrayInputStream(file, at, file.length - at);
    PageHeader header = Util.readPageHeader(rest);
    int size = header.getUncompressed_page_size();
    page = page.length < size ? new byte[size + size / 4] : page;
    at = file.length - rest.available();
    zstd.decompressByteArray(page, 0, size, file, at, header.getCompressed_page_size());
    at += header.getCompressed_page_size();
    return header;
  }

  /// Returns the next page, which holds `rows` rows, in an array that the call after next
  /// overwrites. It leaves the dictionary of names alone, as strings are always coded, so another
  /// thread may call it.
  Cells next(int rows) throws IOException {
    PageHeader header = unpack();
    DataPageHeader data = requireNonNull(header.getData_page_header());
    int count = data.getNum_values();
    long[] values = older.length < count ? new long[count] : older;
    older = newer;
    newer = values;
    ByteBuffer bytes =
        ByteBuffer.wrap(page, 0, header.getUncompressed_page_size()).order(LITTLE_ENDIAN);
    if (type.repeated()) {
      continued = levels(section(bytes), continued, count);
    }
    ByteBuffer nulls = section(bytes);
    int present = count;
    if (type.repeated() || !Hybrid.allOnes(nulls, count)) {
      defined = levels(nulls, defined, count);
      for (int i = 0; i < count; i++) {
        present -= 1 - (int) defined[i];
      }
    }
    if (present > 0) {
      decode(requireNonNull(data.getEncoding()), bytes, values, present);
    }
    if (type.repeated()) {
      return new Cells(values, starts(count, rows));
    }
    // From the end, so that no value is overwritten before it has moved.
    for (int row = count - 1; row >= present; row--) {
      values[row] = defined[row] == 0 ? Cells.NULL : values[--present];
    }
    return new Cells(values);
  }

  /// Takes the bytes that follow their own length.
  private static ByteBuffer section(ByteBuffer bytes) {
    int length = bytes.getInt();
    ByteBuffer section = bytes.slice(bytes.position(), length);
    bytes.position(bytes.position() + length);
    return section;
  }

  private static long[] levels(ByteBuffer bytes, long[] spare, int count) {
    long[] levels = spare.length < count ? new long[count] : spare;
    Hybrid.decode(bytes, 1, LEVELS, levels, count);
    return levels;
  }

  private int[] starts(int count, int rows) {
    int[] starts = new int[rows + 1];
    int row = 0;
    int seen = 0;
    for (int i = 0; i < count; i++) {
      row += continued[i] == 0 ? 1 : 0;
      seen += (int) defined[i];
      starts[row] = seen;
    }
    return starts;
  }

  private void decode(Encoding encoding, ByteBuffer bytes, long[] to, int count)
      throws IOException {
    if (encoding == Encoding.RLE_DICTIONARY) {
      int width = bytes.get();
      Hybrid.decode(bytes, width, dictionary, to, count);
      return;
    }
    ValuesReader reader =
        encoding == Encoding.DELTA_BINARY_PACKED
            ? new DeltaBinaryPackingValuesReader()
            : plainReader();
    reader.initFromPage(count, ByteBufferInputStream.wrap(bytes));
    for (int i = 0; i < count; i++) {
      to[i] =
          switch (type) {
            case LONG, TIMESTAMP -> reader.readLong();
            case INT -> reader.readInteger();
            case DOUBLE -> Cells.ofDouble(reader.readDouble());
            case BOOLEAN -> reader.readBoolean() ? 1 : 0;
            case TEXT, TEXT_LIST, TEXT_MAP -> names.code(reader.readBytes().toStringUsingUTF8());
          };
    }
  }

  private ValuesReader plainReader() {
    return switch (type) {
      case LONG, TIMESTAMP -> new PlainValuesReader.LongPlainValuesReader();
      case INT -> new PlainValuesReader.IntegerPlainValuesReader();
      case DOUBLE -> new PlainValuesReader.DoublePlainValuesReader();
      case BOOLEAN -> new BooleanPlainValuesReader();
      case TEXT, TEXT_LIST, TEXT_MAP -> new BinaryPlainValuesReader();
    };
  }
}
