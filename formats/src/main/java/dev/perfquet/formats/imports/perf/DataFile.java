package dev.perfquet.formats.imports.perf;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.perf.PerfAbi;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// The container of a perf.data file: it yields the records one by one, decompressed.
final class DataFile implements AutoCloseable {
  static final int FIRST_PERF_RECORD = 64;
  static final int RECORD_FINISHED_ROUND = 68;

  private static final int RECORD_TRACING_DATA = 66;
  private static final int RECORD_AUXTRACE = 71;
  private static final int RECORD_COMPRESSED = 81;
  private static final int RECORD_COMPRESSED2 = 83;
  private static final int MOST_TYPES = 256;
  private static final int PIPE_HEADER_BYTES = 16;
  private static final int FILE_HEADER_BYTES = 104;
  private static final int FEATURES_AT = 72;
  private static final int SECTION_BYTES = 16;
  private static final int MOST_SECTION_BYTES = 32 << 20;
  private static final int BUFFER_BYTES = 1 << 18;

  final Description description;

  /// Whether perf never finished the file, or it was cut short since.
  boolean interrupted;

  boolean hasProcessorTrace;

  private final Input input;
  private final FileChannel file;
  private final ByteBuffer plain = ByteBuffer.allocate(BUFFER_BYTES).order(LITTLE_ENDIAN).limit(0);
  private @Nullable Inflation inflation;
  private boolean pipe;
  private long dataStart;
  private long dataEnd;

  /// The place in the file of the byte after [#plain]'s limit.
  private long readTo;

  private long recordOffset;
  private ByteBuffer bytes = plain;
  private int at;

  /// One zstd stream runs through all compressed records, and records run across their ends.
  private static final class Inflation {
    final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
    final ByteBuffer packed = ByteBuffer.allocateDirect(1 << 16).limit(0);
    final ByteBuffer records =
        ByteBuffer.allocateDirect(BUFFER_BYTES).order(LITTLE_ENDIAN).limit(0);
    long total;
    boolean filled;
  }

  DataFile(Input input, FileChannel file) {
    this.input = input;
    this.file = file;
    description = new Description(input);
  }

  /// Reads all that describes the recording, which includes the records before the first sample.
  void describe() throws IOException {
    ByteBuffer header = section(0, Math.min(FILE_HEADER_BYTES, file.size()));
    if (header.get(0) != 'P') {
      throw input.bad("it was recorded on a big-endian machine, which is not supported");
    }
    if (header.get(7) != '2') {
      throw input.bad(
          "it is in perf's first format, from before Linux 3.3, which is not supported");
    }
    pipe = header.getLong(8) == PIPE_HEADER_BYTES;
    dataStart = PIPE_HEADER_BYTES;
    dataEnd = file.size();
    if (!pipe) {
      describeFile(header);
    }
    rewind();
    while (next()) {
      int type = type();
      if (type == PerfAbi.RECORD_SAMPLE
          || type == PerfAbi.RECORD_SWITCH
          || type == PerfAbi.RECORD_SWITCH_CPU_WIDE) {
        break;
      }
      if (type >= FIRST_PERF_RECORD) {
        description.record(record());
      }
    }
    if (description.events.isEmpty()) {
      throw input.bad("it describes no events, so perf stopped before it recorded anything");
    }
    rewind();
  }

  private void describeFile(ByteBuffer header) throws IOException {
    ByteBuffer attrs = section(header.getLong(24), header.getLong(32));
    while (attrs.hasRemaining()) {
      ByteBuffer attr = Description.take(attrs, (int) header.getLong(16) - SECTION_BYTES);
      description.addEvent(attr, section(attrs.getLong(), attrs.getLong()));
    }
    dataStart = header.getLong(40);
    long size = header.getLong(48);
    if (dataStart < FILE_HEADER_BYTES || size < 0) {
      throw damaged("its header is not sound");
    }
    // perf writes the size, and the sections after the data, when it ends.
    interrupted = size == 0 || size > file.size() - dataStart;
    if (interrupted) {
      return;
    }
    dataEnd = dataStart + size;
    long entry = dataEnd;
    BitSet features = BitSet.valueOf(header.slice(FEATURES_AT, FILE_HEADER_BYTES - FEATURES_AT));
    try {
      for (int feature : features.stream().toArray()) {
        ByteBuffer place = section(entry, SECTION_BYTES);
        entry += SECTION_BYTES;
        if (Description.USED.contains(feature)) {
          description.feature(feature, section(place.getLong(), place.getLong()));
        }
      }
    } catch (EOFException e) {
      interrupted = true;
    }
  }

  private ByteBuffer section(long offset, long size) throws IOException {
    if (offset < 0 || size < 0 || size > MOST_SECTION_BYTES) {
      throw damaged(
          "a section claims "
              + Long.toUnsignedString(size)
              + " bytes at "
              + Long.toUnsignedString(offset)
              + ", and the limit is 32 MiB");
    }
    if (offset > file.size() - size) {
      throw new EOFException();
    }
    ByteBuffer section = ByteBuffer.allocate((int) size).order(LITTLE_ENDIAN);
    org.apache.commons.io.IOUtils.readFully(file.position(offset), section);
    return section.flip();
  }

  private void rewind() {
    endInflation();
    plain.limit(0);
    readTo = dataStart;
  }

  /// Returns the buffer that holds the current record, at [#at].
  ByteBuffer bytes() {
    return bytes;
  }

  int at() {
    return at;
  }

  int type() {
    return PerfAbi.type(bytes, at);
  }

  int size() {
    return PerfAbi.size(bytes, at);
  }

  ByteBuffer record() {
    return bytes.slice(at, size()).order(LITTLE_ENDIAN);
  }

  /// Moves to the next whole record, if there is one.
  boolean next() throws IOException {
    while (true) {
      if (inflation != null && nextInflated(inflation)) {
        return true;
      }
      if (!nextPlain()) {
        interrupted |= inflation != null && inflation.records.hasRemaining();
        return false;
      }
      switch (type()) {
        case RECORD_COMPRESSED -> inflate(PerfAbi.HEADER_BYTES, size() - PerfAbi.HEADER_BYTES);
        case RECORD_COMPRESSED2 ->
            inflate(
                PerfAbi.HEADER_BYTES + Long.BYTES, (int) record().getLong(PerfAbi.HEADER_BYTES));
        // These two have a payload after the size that their header gives.
        case RECORD_AUXTRACE -> {
          hasProcessorTrace = true;
          skip(record().getLong(PerfAbi.HEADER_BYTES));
        }
        case RECORD_TRACING_DATA -> {
          int length = record().getInt(PerfAbi.HEADER_BYTES);
          if (description.tracepoints.isEmpty()) {
            description.tracingData(section(recordOffset + size(), length));
          }
          skip(length);
        }
        default -> {
          return true;
        }
      }
    }
  }

  private void skip(long length) {
    if (length < 0) {
      throw damaged("a payload has a negative size");
    }
    long from = readTo - plain.remaining();
    interrupted |= length > dataEnd - from;
    readTo = from + Math.min(length, dataEnd - from);
    plain.limit(0);
  }

  private static boolean holdsRecord(ByteBuffer buffer) {
    return buffer.remaining() >= PerfAbi.HEADER_BYTES
        && buffer.remaining() >= PerfAbi.size(buffer, buffer.position());
  }

  private static boolean sound(ByteBuffer buffer) {
    return PerfAbi.size(buffer, buffer.position()) >= PerfAbi.HEADER_BYTES
        && Integer.compareUnsigned(PerfAbi.type(buffer, buffer.position()), MOST_TYPES) < 0;
  }

  private boolean take(ByteBuffer buffer) {
    bytes = buffer;
    at = buffer.position();
    buffer.position(at + size());
    return true;
  }

  private boolean nextPlain() throws IOException {
    if (!holdsRecord(plain) && readTo < dataEnd) {
      plain.compact().limit((int) Math.min(BUFFER_BYTES, plain.position() + dataEnd - readTo));
      readTo += org.apache.commons.io.IOUtils.read(file.position(readTo), plain);
      plain.flip();
    }
    recordOffset = readTo - plain.remaining();
    if (holdsRecord(plain) && sound(plain)) {
      return take(plain);
    }
    // With 2>&1, perf's closing message follows the last record.
    if (!plain.hasRemaining()
        || (pipe
            && readTo == dataEnd
            && ISO_8859_1.decode(plain.duplicate()).toString().matches("[\\s -~]{8,}"))) {
      return false;
    }
    boolean cut = plain.remaining() < PerfAbi.HEADER_BYTES || sound(plain);
    if (!interrupted && !(pipe && cut)) {
      throw damaged("a record's header is not sound");
    }
    interrupted = true;
    return false;
  }

  private void inflate(int from, int length) {
    if (inflation == null) {
      inflation = new Inflation();
    }
    inflation.packed.clear().put(record().slice(from, length)).flip();
  }

  private boolean nextInflated(Inflation stream) throws IOException {
    while (!holdsRecord(stream.records)) {
      // zstd may hold output back when the buffer is full.
      if (!stream.packed.hasRemaining() && !stream.filled) {
        return false;
      }
      int held = stream.records.compact().position();
      try {
        stream.zstd.decompressDirectByteBufferStream(stream.records, stream.packed);
      } catch (ZstdException e) {
        throw damaged("its compressed records cannot be read (" + e.getMessage() + ")");
      }
      stream.filled = !stream.records.hasRemaining();
      stream.total += stream.records.flip().limit() - held;
      input.checkExpansion(stream.total, dataEnd);
    }
    if (!sound(stream.records)) {
      throw damaged("a compressed record's header is not sound");
    }
    return take(stream.records);
  }

  BadInputException damaged(String cause) {
    return input.bad(
        "it is damaged" + (recordOffset > 0 ? " near byte " + recordOffset : "") + ": " + cause);
  }

  private void endInflation() {
    if (inflation != null) {
      inflation.zstd.close();
      inflation = null;
    }
  }

  @Override
  public void close() throws IOException {
    endInflation();
    file.close();
  }
}
