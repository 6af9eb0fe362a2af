package dev.perfquet.analyzer.detail;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.evidence.Scans;
import dev.perfquet.analyzer.evidence.ThreadNames;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Switches;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;

/// Turns context switches into the stretches in which each thread ran or waited for a CPU. None is
/// made up across a loss of records.
public final class ThreadStates {
  /// Takes one stretch.
  public interface Stretches {
    void add(ThreadNames.Life thread, long cpu, boolean running, long fromNs, long toNs);
  }

  private static final class State {
    final ThreadNames.Life life;
    long sinceNs = Cells.NULL;
    long cpu;
    boolean running;
    boolean switched;

    State(ThreadNames.Life life) {
      this.life = life;
    }
  }

  private final ThreadNames threads;
  private final Stretches stretches;
  private final Int2ObjectHashMap<State> byTid = new Int2ObjectHashMap<>();
  private final Long2ObjectHashMap<State> byCpu = new Long2ObjectHashMap<>();
  private final PriorityQueue<Row> losses =
      new PriorityQueue<>(Comparator.comparingLong(ThreadStates::startNs));
  private final long in;
  private final long preempted;
  private final long woken;
  private long nextLossNs;
  private long lostUntilNs = Long.MIN_VALUE;

  private ThreadStates(Evidence evidence, Stretches stretches) {
    this.stretches = stretches;
    threads = evidence.threads();
    in = evidence.run().names().code(Switches.IN);
    preempted = evidence.run().names().code(Switches.PREEMPTED);
    woken = evidence.run().names().code(Switches.WOKEN);
    losses.addAll(evidence.switchLosses());
    nextLossNs = losses.isEmpty() ? Long.MAX_VALUE : startNs(losses.element());
  }

  public static void forEach(Evidence evidence, Stretches stretches) {
    ThreadStates states = new ThreadStates(evidence, stretches);
    Scans.switches(evidence.run(), evidence.run().names(), states::replay);
    long endNs = evidence.info().number(Runs.DURATION_NS, 0);
    states.passLosses(endNs);
    states.byTid.values().forEach(state -> states.close(state, endNs));
  }

  private static long startNs(Row loss) {
    return loss.number(Incidents.TIME_NS, 0);
  }

  private void passLosses(long timeNs) {
    while (nextLossNs < timeNs) {
      byTid.values().forEach(state -> close(state, nextLossNs));
      lostUntilNs =
          Math.max(lostUntilNs, nextLossNs + losses.remove().number(Incidents.DURATION_NS, 0));
      nextLossNs = losses.isEmpty() ? Long.MAX_VALUE : startNs(losses.element());
    }
  }

  private void replay(long timeNs, long cpu, long pid, long tid, long kind) {
    passLosses(timeNs);
    if (timeNs > lostUntilNs) {
      step(timeNs, cpu, pid, tid, kind);
    }
  }

  private void step(long timeNs, long cpu, long pid, long tid, long kind) {
    // The last holder may have left under no id, as an exiting thread does.
    if (kind != woken
        && byCpu.get(cpu) instanceof State holder
        && holder.running
        && holder.cpu == cpu) {
      close(holder, timeNs);
    }
    if (tid == Cells.NULL) {
      return;
    }
    State state = byTid.get((int) tid);
    if (state == null || timeNs >= state.life.nextStartNs()) {
      state = new State(threads.at((int) pid, (int) tid, timeNs));
      byTid.put((int) tid, state);
    }
    if (kind == woken && state.sinceNs != Cells.NULL) {
      return;
    }
    state.switched |= kind != woken;
    close(state, timeNs);
    state.cpu = cpu;
    state.running = kind == in;
    state.sinceNs = kind == in || kind == preempted || kind == woken ? timeNs : Cells.NULL;
    if (state.running) {
      byCpu.put(cpu, state);
    }
  }

  private void close(State state, long timeNs) {
    // A wake-up alone does not show a wait: the thread's switches may be hidden.
    if (state.switched && state.sinceNs != Cells.NULL && timeNs > state.sinceNs) {
      stretches.add(state.life, state.cpu, state.running, state.sinceNs, timeNs);
    }
    state.sinceNs = Cells.NULL;
  }
}
