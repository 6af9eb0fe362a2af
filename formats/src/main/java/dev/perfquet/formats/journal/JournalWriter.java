package dev.perfquet.formats.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.perfquet.formats.table.Table;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;

/// Collects the rows of all tables, and appends them to a journal segment one [Frame] at a time.
public final class JournalWriter implements AutoCloseable {
  private final BufferAllocator allocator = new RootAllocator();
  private final SegmentNames names = new SegmentNames();
  private final List<Pending> pending = new ArrayList<>();
  private final List<Snapshot> snapshots = new ArrayList<>();
  private final FrameBuffer frame = new FrameBuffer();
  private FileChannel file;
  private long bytes;

  private record Pending(String label, TableWriter rows) {}

  private static final class Snapshot {
    final Pending pending;
    final OpenRows source;
    long version = Long.MIN_VALUE;

    Snapshot(Pending pending, OpenRows source) {
      this.pending = pending;
      this.source = source;
    }
  }

  private static final class FrameBuffer extends ByteArrayOutputStream {
    byte[] array() {
      return buf;
    }
  }

  public JournalWriter(Path segment) throws IOException {
    file = create(segment);
  }

  private static FileChannel create(Path segment) throws IOException {
    return FileChannel.open(segment, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
  }

  /// Returns the writer of a table. It is the same one for the whole run.
  public TableWriter table(Table table) {
    for (Pending known : pending) {
      if (known.label.equals(table.name())) {
        return known.rows;
      }
    }
    TableWriter rows = new TableWriter(table, names);
    pending.add(new Pending(table.name(), rows));
    return rows;
  }

  /// Journals `source` with every commit in which it changed.
  public void track(Table table, OpenRows source) {
    String label = Frame.OPEN + table.name() + Frame.OPEN + snapshots.size();
    snapshots.add(new Snapshot(new Pending(label, new TableWriter(table, names)), source));
  }

  /// Returns the number of rows that are not journaled yet.
  public int pendingRows() {
    int rows = 0;
    for (int i = 0; i < pending.size(); i++) {
      rows += pending.get(i).rows.rows();
    }
    return rows;
  }

  /// Returns the size of the current segment.
  public long bytes() {
    return bytes;
  }

  /// Appends the pending rows as one frame, which covers the run up to `timeNs`.
  public void commit(long timeNs) throws IOException {
    frame.reset();
    frame.write(new byte[Frame.HEADER_BYTES]);
    for (Snapshot snapshot : snapshots) {
      if (snapshot.version != snapshot.source.version()) {
        snapshot.version = snapshot.source.version();
        snapshot.source.write(snapshot.pending.rows);
        addRows(snapshot.pending);
      }
    }
    for (Pending table : pending) {
      if (table.rows.rows() > 0) {
        addRows(table);
      }
    }
    addNames(names.takeNew());
    int length = frame.size() - Frame.HEADER_BYTES;
    ByteBuffer whole = ByteBuffer.wrap(frame.array(), 0, frame.size()).order(LITTLE_ENDIAN);
    whole.putInt(Frame.LENGTH, length).putLong(Frame.TIME_NS, timeNs);
    whole.putInt(Frame.BODY_CRC, Frame.crc(frame.array(), Frame.HEADER_BYTES, length));
    whole.putInt(Frame.HEADER_CRC, Frame.crc(frame.array(), 0, Frame.HEADER_CRC));
    while (whole.hasRemaining()) {
      bytes += file.write(whole);
    }
  }

  /// Moves on to a new segment, right after a commit, and gives it the open rows.
  public void rotate(Path segment, long timeNs) throws IOException {
    file.close();
    file = create(segment);
    bytes = 0;
    names.restart();
    snapshots.forEach(snapshot -> snapshot.version = Long.MIN_VALUE);
    commit(timeNs);
  }

  private void addRows(Pending table) throws IOException {
    addEntry(table.label, table.rows.take(allocator));
  }

  private void addNames(List<String> added) throws IOException {
    if (added.isEmpty()) {
      return;
    }
    try (BatchBuilder batch = new BatchBuilder(allocator)) {
      batch.add(added);
      addEntry(Frame.NAMES, batch.build(added.size()));
    }
  }

  private void addEntry(String label, ArrowRecordBatch batch) throws IOException {
    try (batch) {
      frame.write(Arrays.copyOf(label.getBytes(US_ASCII), Frame.LABEL_BYTES));
      MessageSerializer.serialize(new WriteChannel(Channels.newChannel(frame)), batch);
    }
  }

  @Override
  public void close() throws IOException {

    allocator.close();
    file.close();
  }
}
