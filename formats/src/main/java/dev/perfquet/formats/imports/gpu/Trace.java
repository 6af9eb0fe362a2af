package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.table.Cells;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/// What is known of one recording on a [Timeline]. Correlation ids, pids and device numbers mean
/// something only within it.
final class Trace {
  /// The largest pid that Linux gives. A process whose pid is taken moves up by multiples of it.
  static final long PID_LIMIT = 1 << 22;

  record Device(@Nullable String name, @Nullable String uuid) {}

  record Task(long pid, long tid) {}

  final int index;
  final Input file;
  final Map<Long, Device> devices = new TreeMap<>();
  final Map<Task, String> threadNames = new LinkedHashMap<>();
  final LongHashSet usedDevices = new LongHashSet();
  final LongHashSet pids = new LongHashSet();

  String api = "cuda";
  @Nullable String driver;
  @Nullable String host;

  /// Its place in a distributed job.
  long rank = Cells.NULL;

  /// Whether it is a rank of a library, such as NCCL, that refuses to share a device between ranks.
  boolean ownsDevices;

  /// Whether streams run their work in order. A hardware queue need not.
  boolean orderedStreams = true;

  /// Whether some launches have [Span#keyByTimes] for their correlation id.
  boolean launchesByTimes;

  /// What to add to its times to reach the clock that all traces share.
  long baseNs;

  long firstNs = Long.MAX_VALUE;
  long lastNs = Long.MIN_VALUE;

  /// The run's numbers for its devices.
  final Long2LongHashMap numbers = new Long2LongHashMap(Cells.NULL);

  long pidShift;

  Trace(int index, Input file) {
    this.index = index;
    this.file = file;
  }

  /// Stretches the trace to include a time.
  void cover(long timeNs) {
    if (timeNs != Cells.NULL) {
      firstNs = Math.min(firstNs, timeNs);
      lastNs = Math.max(lastNs, timeNs);
    }
  }

  boolean timed() {
    return firstNs <= lastNs;
  }

  /// Returns a pid or tid as the run has it.
  long task(long id) {
    return id == Cells.NULL ? id : id + pidShift;
  }

  long device(long own) {
    return own == Cells.NULL ? own : numbers.get(own);
  }

  /// Returns the one member of a set, or null.
  static long sole(LongHashSet set) {
    return set.size() == 1 ? set.iterator().nextValue() : Cells.NULL;
  }

  /// ROCm numbers a device one way in events and another in its list, but a host's GPUs are usually
  /// of one model.
  Device describe(long device) {
    Device listed = devices.get(device);
    if (listed != null) {
      return listed;
    }
    Set<@Nullable String> models = new HashSet<>();
    devices.values().forEach(other -> models.add(other.name()));
    return new Device(models.size() == 1 ? models.iterator().next() : null, null);
  }
}
