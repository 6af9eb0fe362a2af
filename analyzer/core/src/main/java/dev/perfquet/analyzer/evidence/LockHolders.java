package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.LockWaits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;

/// Shares out each wait for a lock among the threads that held it meanwhile.
///
/// In a convoy a waiter is woken by the one before it, which held the lock for a moment. So all who
/// are waiting are charged to each releaser, for the time since the release before.
public final class LockHolders {
  /// A row of `lock_waits`. An unknown field is [Cells#NULL], and text is a code.
  public record Sleep(
      long pid,
      long tid,
      long wakerTid,
      long startNs,
      long endNs,
      long name,
      long site,
      long address) {}

  public interface Charges {
    void add(Sleep sleep, long holderTid, long ns);
  }

  private static final class Lock {
    final List<Sleep> sleeping = new ArrayList<>();
    long releasedNs = Long.MIN_VALUE;
  }

  private final Map<List<Long>, Lock> contended = new HashMap<>();
  private final PriorityQueue<Sleep> byEnd =
      new PriorityQueue<>(Comparator.comparingLong(Sleep::endNs));
  private final Charges charges;

  private LockHolders(Charges charges) {
    this.charges = charges;
  }

  public static void forEach(StoredRun run, Charges charges) {
    LockHolders holders = new LockHolders(charges);
    long lock = run.names().code(LockWaits.LOCK);
    Scans.forEach(
        run,
        LockWaits.TABLE,
        List.of(
            LockWaits.PID,
            LockWaits.TID,
            LockWaits.WAKER_TID,
            LockWaits.START_NS,
            LockWaits.END_NS,
            LockWaits.NAME,
            LockWaits.SITE,
            LockWaits.ADDRESS,
            LockWaits.KIND),
        (f, i) -> {
          if (f[8][i] == lock && f[4][i] != Cells.NULL) {
            holders.add(
                new Sleep(f[0][i], f[1][i], f[2][i], f[3][i], f[4][i], f[5][i], f[6][i], f[7][i]));
          }
        });
    holders.wakeUntil(Long.MAX_VALUE);
  }

  private void add(Sleep sleep) {
    wakeUntil(sleep.startNs);
    contended
        .computeIfAbsent(List.of(sleep.pid, sleep.address), _ -> new Lock())
        .sleeping
        .add(sleep);
    byEnd.add(sleep);
  }

  private void wakeUntil(long timeNs) {
    while (!byEnd.isEmpty() && byEnd.element().endNs <= timeNs) {
      Sleep woken = byEnd.remove();
      List<Long> key = List.of(woken.pid, woken.address);
      Lock lock = Objects.requireNonNull(contended.get(key));
      for (Sleep sleep : lock.sleeping) {
        long ns = woken.endNs - Math.max(sleep.startNs, lock.releasedNs);
        if (ns > 0) {
          charges.add(sleep, woken.wakerTid == sleep.tid ? sleep.wakerTid : woken.wakerTid, ns);
        }
      }
      lock.releasedNs = woken.endNs;
      lock.sleeping.remove(woken);
      if (lock.sleeping.isEmpty()) {
        contended.remove(key);
      }
    }
  }
}
