package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Threads;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// Says which thread a tid meant at a given time, as the kernel gives ids out again.
public final class ThreadNames {
  /// One thread. `nextStartNs` is when another took its id.
  public record Life(
      int pid, int tid, @Nullable String comm, long startNs, long endNs, long nextStartNs) {
    public String name() {
      return comm == null ? "a thread" : comm;
    }

    /// Returns the name with the ids that `ps` would show.
    public String label() {
      return name() + (pid == tid ? " (pid " + pid + ")" : " (pid " + pid + ", tid " + tid + ")");
    }
  }

  private final Int2ObjectHashMap<NavigableMap<Long, Life>> lives = new Int2ObjectHashMap<>();

  ThreadNames(Evidence evidence) {
    evidence
        .run()
        .scan(
            Threads.TABLE,
            List.of(Threads.PID, Threads.TID, Threads.COMM, Threads.START_NS, Threads.END_NS),
            batch -> {
              for (int i = 0; i < batch.rows(); i++) {
                Life life =
                    new Life(
                        (int) batch.values(Threads.PID)[i],
                        (int) batch.values(Threads.TID)[i],
                        batch.names().textOrNull(batch.values(Threads.COMM)[i]),
                        batch.values(Threads.START_NS)[i],
                        batch.values(Threads.END_NS)[i],
                        Long.MAX_VALUE);
                lives
                    .computeIfAbsent(
                        life.tid, (IntFunction<NavigableMap<Long, Life>>) _ -> new TreeMap<>())
                    .put(life.startNs, life);
              }
            });
  }

  public Life at(int pid, int tid, long timeNs) {
    NavigableMap<Long, Life> byStart = lives.get(tid);
    if (byStart == null) {
      return new Life(pid, tid, null, 0, Cells.NULL, Long.MAX_VALUE);
    }
    Life life =
        Objects.requireNonNull(
            byStart.get(Objects.requireNonNullElse(byStart.floorKey(timeNs), byStart.firstKey())));
    return new Life(
        life.pid,
        tid,
        life.comm,
        life.startNs,
        life.endNs,
        Objects.requireNonNullElse(byStart.higherKey(life.startNs), Long.MAX_VALUE));
  }

  /// Returns the number of distinct thread ids.
  public int count() {
    return lives.size();
  }
}
