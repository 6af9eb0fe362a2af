package dev.perfquet.formats.imports.perf;

import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.perf.EventFormat;
import dev.perfquet.formats.perf.PerfAbi;
import dev.perfquet.formats.perf.PerfRecord;
import dev.perfquet.formats.perf.RecordQueue;
import dev.perfquet.formats.table.Cells;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// One perf.data file's records, put in order of time as they are read.
final class OrderedRecords implements AutoCloseable {
  /// A file without rounds is put in order this much at a time.
  private static final int MOST_WAITING_BYTES = 40 << 20;

  private static final int RECORD_BUILD_ID = 67;
  private static final int MISC_LOST_TO_FILTER = 0x8000;

  final Input input;
  final DataFile file;
  final long writtenUnixNs;

  long firstNs = Long.MAX_VALUE;
  long lastNs;

  /// No record before this time is still to come.
  long settledNs;

  /// What perf's own tally, after the last record, says that the rings dropped.
  long talliedLoss;

  @Nullable String program;
  int pid;

  private final PerfRecord record;
  private final RecordQueue queue;
  private final byte[] current = new byte[1 << 16];
  private long roundEndNs;

  private OrderedRecords(Input input, DataFile file) {
    this.input = input;
    this.file = file;
    writtenUnixNs = TimeUnit.MILLISECONDS.toNanos(input.path().toFile().lastModified());
    Description description = file.description;
    Set<String> tracepoints =
        description.events.stream().map(description::tracepointName).collect(Collectors.toSet());
    Long2ObjectHashMap<EventFormat> byId = new Long2ObjectHashMap<>();
    List<EventFormat> formats = new ArrayList<>();
    for (EventAttr event : description.events) {
      String tracepoint = description.tracepointName(event);
      EventFormat format =
          event.format(
              event.given == null && tracepoint.startsWith("sched_")
                  ? "sched:" + tracepoint
                  : event.name());
      // Where two sources tell of the same switch or wake-up, one is enough.
      boolean repeats =
          tracepoint.equals("sched_switch")
              ? description.any(EventAttr.CONTEXT_SWITCH)
              : tracepoint.equals("sched_waking") && tracepoints.contains("sched_wakeup");
      if (description.wholeCpus() && !tracepoint.isEmpty() && !repeats) {
        format.scheduler(description.tracepoints.getOrDefault(event.config, ""), true);
      }
      event.ids.forEachOrderedLong(id -> byId.put(id, format));
      formats.add(format);
    }
    record = new PerfRecord(formats.getFirst(), byId);
    queue = new RecordQueue(record);
  }

  static OrderedRecords open(Input input, Path scratch) {
    DataFile file = new DataFile(input, channel(input, scratch));
    try {
      guard(input, file, file::describe);
      return new OrderedRecords(input, file);
    } catch (RuntimeException e) {
      org.apache.commons.io.IOUtils.closeQuietly(file::close);
      throw e;
    }
  }

  /// The description follows the records, so a file in gzip is unpacked first.
  private static FileChannel channel(Input input, Path scratch) {
    try {
      if (!input.gzipped()) {
        return FileChannel.open(input.path());
      }
      FileChannel copy = Destination.scratchFile(scratch);
      try (InputStream in = input.open()) {
        in.transferTo(Channels.newOutputStream(copy));
      } catch (IOException | RuntimeException e) {
        copy.close();
        throw e;
      }
      return copy;
    } catch (IOException e) {
      throw input.unreadable(e);
    }
  }

  private interface Step {
    void run() throws IOException;
  }

  /// Every size in the file is used on a buffer that checks it.
  private static void guard(Input input, DataFile file, Step step) {
    try {
      step.run();
    } catch (IOException e) {
      throw input.unreadable(e);
    } catch (PerfRecord.Malformed e) {
      throw file.damaged(String.valueOf(e.getMessage()));
    } catch (IndexOutOfBoundsException | BufferUnderflowException | IllegalArgumentException e) {
      throw file.damaged("a size in it points outside its record or section");
    }
  }

  boolean ended() {
    return settledNs == Long.MAX_VALUE;
  }

  /// Reads on until more records are settled.
  void advance() {
    guard(input, file, this::readRound);
  }

  private void readRound() throws IOException {
    while (file.next()) {
      int type = file.type();
      if (type < DataFile.FIRST_PERF_RECORD) {
        add(type);
        if (queue.bytes() > MOST_WAITING_BYTES) {
          settledNs = lastNs;
          return;
        }
      } else if (type == DataFile.RECORD_FINISHED_ROUND) {
        // perf has been round every ring, so nothing can come from before the previous round's end.
        settledNs = Math.max(settledNs, roundEndNs);
        roundEndNs = lastNs;
        return;
      } else if (type == RECORD_BUILD_ID) {
        file.description.record(file.record());
      }
    }
    settledNs = Long.MAX_VALUE;
  }

  private void add(int type) {
    ByteBuffer bytes = file.bytes();
    int at = file.at();
    bytes.get(at, current, 0, file.size());
    long timeNs = record.wrap(current, 0).time();
    if (timeNs > 0 && timeNs < Long.MAX_VALUE) {
      firstNs = Math.min(firstNs, timeNs);
      lastNs = Math.max(lastNs, timeNs);
    }
    // Records at time 0 are perf's own: they describe what was there before, or sum up.
    if (type == PerfAbi.RECORD_LOST_SAMPLES
        && (timeNs == 0 || (PerfAbi.misc(bytes, at) & MISC_LOST_TO_FILTER) != 0)) {
      talliedLoss +=
          PerfAbi.misc(bytes, at) == 0
              ? Math.max(0, file.record().getLong(PerfAbi.HEADER_BYTES))
              : 0;
    } else if (type != PerfAbi.RECORD_FORK || timeNs != 0) {
      queue.add(bytes, at, at + file.size());
    }
    if (type == PerfAbi.RECORD_COMM
        && program == null
        && (PerfAbi.misc(bytes, at) & PerfAbi.MISC_COMM_EXEC) != 0
        && file.description.any(EventAttr.ENABLE_ON_EXEC)
        && (file.description.target == Cells.NULL
            || file.description.target == file.record().getInt(8))) {
      pid = file.record().getInt(8);
      program = Description.text(file.record().position(16));
    }
  }

  boolean crowded() {
    return queue.bytes() > MOST_WAITING_BYTES;
  }

  /// Passes on the records up to a time.
  void flush(long limitNs, Consumer<PerfRecord> consumer) {
    try {
      queue.flush(limitNs, consumer);
    } catch (PerfRecord.Malformed e) {
      throw file.damaged(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void close() {
    org.apache.commons.io.IOUtils.closeQuietly(file::close);
  }
}
