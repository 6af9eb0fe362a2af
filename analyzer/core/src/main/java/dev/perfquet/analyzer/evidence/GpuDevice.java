package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.table.Cells;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import org.agrona.collections.Long2LongHashMap;

/// One device's timeline: when it was busy, why it was idle, and who waited behind whom on it.
public final class GpuDevice {
  private static final int REMEMBERED_STRETCHES = 4096;
  private static final int MOST_STREAMS = 20_000;
  private static final int LONGEST_GAPS = 2_000;

  /// One process's use of the device. Its launch-to-start delays are split by what was in the way.
  public static final class Tenant {
    public final long pid;
    public final Map<Long, Long> behindProcessNs = new TreeMap<>();
    public long kernelNs;
    public long heldNs;
    public long delayNs;
    public long ownStreamNs;
    public long otherStreamsNs;
    public long longestKernelNs;
    public long longestKernel = Cells.NULL;

    /// The recent stretches in which any kernel of its ran, as starts and ends.
    private final Deque<long[]> stretches = new ArrayDeque<>();

    private final Long2LongHashMap streamEnds = new Long2LongHashMap(-1);

    private Tenant(long pid) {
      this.pid = pid;
    }

    public long otherProcessesNs() {
      return behindProcessNs.values().stream().mapToLong(Long::longValue).sum();
    }

    private long ranWithin(long fromNs, long toNs) {
      long ns = 0;
      for (long[] stretch : stretches) {
        if (stretch[1] <= fromNs) {
          break;
        }
        ns += Math.max(0, Math.min(toNs, stretch[1]) - Math.max(fromNs, stretch[0]));
      }
      return ns;
    }

    private void ran(GpuOp op) {
      long[] latest = stretches.peekFirst();
      if (latest != null && op.startNs() <= latest[1]) {
        heldNs += Math.max(0, op.endNs() - latest[1]);
        latest[1] = Math.max(latest[1], op.endNs());
      } else {
        heldNs += op.ns();
        stretches.addFirst(new long[] {op.startNs(), op.endNs()});
        if (stretches.size() > REMEMBERED_STRETCHES) {
          stretches.removeLast();
        }
      }
      kernelNs += op.ns();
      if (op.ns() > longestKernelNs) {
        longestKernelNs = op.ns();
        longestKernel = op.name();
      }
    }
  }

  /// A stretch in which the device had nothing to do, because `tid` had not yet launched it.
  public record Gap(long pid, long tid, long fromNs, long toNs) {}

  public final long number;
  public long busyNs;

  /// Idle before the next operation was launched.
  public long unlaunchedNs;

  /// Idle after its launch: the launch's own latency, or a wait for an event.
  public long launchedNs;

  /// Idle before an operation whose launch time is unknown.
  public long unexplainedNs;

  private final Map<Long, Tenant> tenants = new TreeMap<>();
  private final Set<Tenant> recent = new LinkedHashSet<>();
  private final PriorityQueue<Gap> gaps =
      new PriorityQueue<>(Comparator.comparingLong(gap -> gap.toNs - gap.fromNs));
  private long busyUntilNs = Cells.NULL;

  GpuDevice(long number) {
    this.number = number;
  }

  public Collection<Tenant> tenants() {
    return tenants.values();
  }

  /// Returns the longest gaps.
  public Collection<Gap> gaps() {
    return gaps;
  }

  /// Returns the idle time between its first operation and its last.
  public long idleNs() {
    return unlaunchedNs + launchedNs + unexplainedNs;
  }

  void add(GpuOp op) {
    if (busyUntilNs != Cells.NULL && op.startNs() > busyUntilNs) {
      explainGap(op);
    }
    busyNs += Math.max(0, op.endNs() - Math.max(op.startNs(), busyUntilNs));
    busyUntilNs = Math.max(busyUntilNs, op.endNs());
    Tenant tenant = tenants.computeIfAbsent(op.pid(), Tenant::new);
    if (op.kernel() && op.launchNs() != Cells.NULL && op.launchNs() < op.startNs()) {
      splitDelay(tenant, op);
    }
    if (op.kernel()) {
      addKernel(op);
    }
    if (tenant.streamEnds.size() > MOST_STREAMS) {
      tenant.streamEnds.clear();
    }
    tenant.streamEnds.put(
        op.stream(), Math.max(0, Math.max(op.endNs(), tenant.streamEnds.get(op.stream()))));
  }

  /// Notes that a kernel had the device. By itself, this suits one of another run.
  void addKernel(GpuOp op) {
    Tenant tenant = tenants.computeIfAbsent(op.pid(), Tenant::new);
    tenant.ran(op);
    if (recent.add(tenant) && recent.size() > 64) {
      recent.remove(recent.iterator().next());
    }
  }

  private void explainGap(GpuOp op) {
    if (op.launchNs() == Cells.NULL) {
      unexplainedNs += op.startNs() - busyUntilNs;
      return;
    }
    long launchNs = Math.clamp(op.launchNs(), busyUntilNs, op.startNs());
    unlaunchedNs += launchNs - busyUntilNs;
    launchedNs += op.startNs() - launchNs;
    long shortestNs = gaps.size() < LONGEST_GAPS ? 0 : gaps.element().toNs - gaps.element().fromNs;
    if (launchNs - busyUntilNs > shortestNs && op.tid() != Cells.NULL) {
      gaps.add(new Gap(op.pid(), op.tid(), busyUntilNs, launchNs));
      if (gaps.size() > LONGEST_GAPS) {
        gaps.remove();
      }
    }
  }

  private void splitDelay(Tenant tenant, GpuOp op) {
    long readyNs = Math.clamp(tenant.streamEnds.get(op.stream()), op.launchNs(), op.startNs());
    tenant.delayNs += op.startNs() - op.launchNs();
    tenant.ownStreamNs += readyNs - op.launchNs();
    long leftNs = op.startNs() - readyNs;
    for (Tenant other : recent) {
      long ns =
          other.pid == tenant.pid ? 0 : Math.min(leftNs, other.ranWithin(readyNs, op.startNs()));
      if (ns > 0) {
        tenant.behindProcessNs.merge(other.pid, ns, Long::sum);
      }
      leftNs -= ns;
    }
    tenant.otherStreamsNs += Math.min(leftNs, tenant.ranWithin(readyNs, op.startNs()));
  }
}
