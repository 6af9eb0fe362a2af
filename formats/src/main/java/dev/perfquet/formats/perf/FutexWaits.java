package dev.perfquet.formats.perf;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.symbols.AddressSpace;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.LockWaits;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// Makes rows of `lock_waits` from the tracepoints at the entry and exit of futex(2).
///
/// The kernel cannot tell a lock from any other use of a futex. The value that a thread waits on
/// can: a mutex with waiters holds 2 in glibc and Rust, and an idle thread waits on anything else.
final class FutexWaits {
  // In the raw data, after the common fields and the call's number.
  private static final int ADDRESS_AT = 16;
  private static final int OPERATION_AT = 24;
  private static final int VALUE_AT = 32;
  private static final int RESULT_AT = 16;

  private static final int COMMAND_BITS = 0x7f;
  private static final int WAIT = 0;
  private static final int WAKE = 1;
  private static final int WAKE_OP = 5;
  private static final int LOCK_PI = 6;
  private static final int UNLOCK_PI = 7;
  private static final int WAIT_BITSET = 9;
  private static final int WAKE_BITSET = 10;
  private static final int LOCK_PI2 = 13;
  private static final int CONTENDED = 2;
  private static final int WRITE_LOCKED = 3;
  private static final long EAGAIN = -11;

  private static final int MOST_FUTEXES = 100_000;
  private static final Pattern IDLE_CALL =
      Pattern.compile("(?i)cond(_|var|ition)|barrier|sem_wait|_join");

  private static final class Futex {
    @Nullable Name variable;
    boolean named;
    long wokenNs = Cells.NULL;
    int wakerTid;
    @Nullable Name wakerSite;
  }

  private static final class Wait {
    @Nullable Futex futex;
    @Nullable Name site;
    long address;
    long startNs;
    long stackId;
    boolean lock;
  }

  private final TableWriter rows;
  private final CallStacks stacks;
  private final Symbolizer symbolizer;
  private final Long2ObjectHashMap<Futex> futexes = new Long2ObjectHashMap<>();
  private final Int2ObjectHashMap<Wait> waits = new Int2ObjectHashMap<>();
  private final Name lock = Name.of(LockWaits.LOCK);
  private final Name idle = Name.of(LockWaits.IDLE);

  FutexWaits(RunWriter run, CallStacks stacks, Symbolizer symbolizer) {
    this.rows = run.table(LockWaits.TABLE);
    this.stacks = stacks;
    this.symbolizer = symbolizer;
  }

  void enter(PerfRecord record, @Nullable AddressSpace code, long timeNs) {
    int raw = record.rawAt();
    long address = record.u64(raw + ADDRESS_AT);
    int command = record.u32(raw + OPERATION_AT) & COMMAND_BITS;
    long key = address * 0x9E3779B97F4A7C15L + record.pid();
    Wait wait = waits.computeIfAbsent(record.tid(), (IntFunction<Wait>) _ -> new Wait());
    wait.futex = null;
    switch (command) {
      case WAKE, WAKE_OP, WAKE_BITSET, UNLOCK_PI -> {
        if (futexes.get(key) instanceof Futex futex) {
          stacks.idOf(record, code);
          futex.wokenNs = timeNs;
          futex.wakerTid = record.tid();
          futex.wakerSite = stacks.site();
        }
      }
      case WAIT, WAIT_BITSET, LOCK_PI, LOCK_PI2 -> {
        if (futexes.size() == MOST_FUTEXES) {
          futexes.clear();
        }
        Futex futex = futexes.computeIfAbsent(key, (LongFunction<Futex>) _ -> new Futex());
        wait.futex = futex;
        wait.address = address;
        wait.startNs = timeNs;
        wait.stackId = stacks.idOf(record, code);
        wait.site = stacks.site();
        wait.lock = isLock(command, record.u32(raw + VALUE_AT));
        if (wait.lock && !futex.named && code != null) {
          futex.named = true;
          futex.variable = symbolizer.variable(code, address);
        }
      }
      default -> {}
    }
  }

  private boolean isLock(int command, int value) {
    // A robust mutex, and musl's, set the top bit. Rust parks a thread on -1.
    boolean held =
        value == CONTENDED || (command == WAIT_BITSET ? value == WRITE_LOCKED : value < -1);
    return command == LOCK_PI || command == LOCK_PI2 || (held && !stacks.innermostMatch(IDLE_CALL));
  }

  void exit(PerfRecord record, long timeNs) {
    Wait wait = waits.get(record.tid());
    if (wait == null || !(wait.futex instanceof Futex futex)) {
      return;
    }
    wait.futex = null;
    long result = record.u64(record.rawAt() + RESULT_AT);
    boolean woken = result == 0 && futex.wokenNs >= wait.startNs;
    if (result != EAGAIN) {
      rows.row()
          .set(LockWaits.PID, record.pid())
          .set(LockWaits.TID, record.tid())
          .set(LockWaits.START_NS, wait.startNs)
          .set(LockWaits.END_NS, timeNs)
          .set(LockWaits.KIND, wait.lock ? lock : idle)
          .set(LockWaits.ADDRESS, wait.address)
          .set(LockWaits.NAME, futex.variable)
          .set(LockWaits.SITE, wait.site)
          .set(LockWaits.STACK_ID, wait.stackId)
          .set(LockWaits.WAKER_TID, woken ? futex.wakerTid : Cells.NULL)
          .set(LockWaits.WAKER_SITE, woken ? futex.wakerSite : null);
    }
  }

  void threadEnded(int tid) {
    waits.remove(tid);
  }
}
