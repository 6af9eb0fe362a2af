package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Switches;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongArrayList;

/// When the threads of a [Bystander] held each CPU, so that a wait behind them need not be
/// "outside".
final class Occupancy {
  /// Later stretches are left out, and waits behind them stay outside the recording.
  private static final int MOST_STRETCHES = 2_000_000;

  private static final class Cpu {
    final LongArrayList starts = new LongArrayList();
    final LongArrayList ends = new LongArrayList();
    final List<String> holders = new ArrayList<>();
    long runningTid = Cells.NULL;
    long sinceNs;
    int cursor;
  }

  private final Long2ObjectHashMap<Cpu> cpus = new Long2ObjectHashMap<>();
  private int stretches;

  Occupancy(Bystander bystander, long durationNs) {
    Evidence theirs = new Evidence(bystander.run(), List.of(), List.of());
    if (theirs.lacksSwitches() != null) {
      return;
    }
    long in = bystander.run().names().code(Switches.IN);
    long woken = bystander.run().names().code(Switches.WOKEN);
    Long2ObjectHashMap<String> labels = new Long2ObjectHashMap<>();
    Scans.switches(
        bystander.run(),
        bystander.run().names(),
        (theirNs, number, pid, tid, kind) -> {
          if (kind == woken || stretches == MOST_STRETCHES) {
            return;
          }
          Cpu cpu = cpus.computeIfAbsent(number, (LongFunction<Cpu>) _ -> new Cpu());
          long timeNs = theirNs + bystander.shiftNs();
          if (kind != in
              && cpu.runningTid == tid
              && tid != Cells.NULL
              && timeNs > 0
              && cpu.sinceNs < durationNs) {
            if (!labels.containsKey(tid)) {
              labels.put(
                  tid, bystander.label(theirs.threads().at((int) pid, (int) tid, theirNs).label()));
            }
            cpu.starts.addLong(cpu.sinceNs);
            cpu.ends.addLong(timeNs);
            cpu.holders.add(labels.get(tid));
            stretches++;
          }
          cpu.runningTid = kind == in ? tid : Cells.NULL;
          cpu.sinceNs = timeNs;
        });
  }

  /// Passes on who held a CPU between two times, and returns for how long. Each call must be later
  /// than the last.
  long holders(int number, long fromNs, long toNs, BiConsumer<String, Long> consumer) {
    Cpu cpu = cpus.get(number);
    long totalNs = 0;
    for (int i = cpu == null ? 0 : cpu.cursor;
        cpu != null && i < cpu.starts.size() && cpu.starts.getLong(i) < toNs;
        i++) {
      long ns = Math.min(toNs, cpu.ends.getLong(i)) - Math.max(fromNs, cpu.starts.getLong(i));
      if (ns > 0) {
        consumer.accept(cpu.holders.get(i), ns);
        totalNs += ns;
      }
      cpu.cursor = i;
    }
    return totalNs;
  }
}
