package dev.perfquet.recorder;

import dev.perfquet.recorder.linux.ChunkPool;
import dev.perfquet.recorder.linux.Poller;
import dev.perfquet.recorder.linux.StoppableThread;
import dev.perfquet.recorder.perf.Ring;
import java.nio.ByteBuffer;
import java.util.List;

/// The thread that empties the kernel's rings. It only copies, so that nothing slow can make the
/// kernel drop.
final class Drain {
  /// The longest that a record waits in a ring.
  private static final long TICK_NS = 333_000_000;

  /// The kernel reads its clock before it writes a record, and may be interrupted in between.
  private static final long WRITE_LAG_NS = 20_000_000;

  /// Takes records on the writer's thread.
  interface Taker {
    /// Every record up to `completeUpToNs` on the monotonic clock has now been given. 0 if that is
    /// unknown.
    void take(ByteBuffer records, long completeUpToNs);
  }

  private final List<Ring> rings;
  private final RowWriter writer;
  private final Taker taker;
  private final ChunkPool pool = new ChunkPool(32 << 20);
  private final StoppableThread thread;

  Drain(List<Ring> rings, RowWriter writer, Taker taker) {
    this.rings = rings;
    this.writer = writer;
    this.taker = taker;
    thread = new StoppableThread("pq-drain", writer::fail);
  }

  void start() {
    thread.start(this::run);
  }

  private void run() {
    int stopSlot = rings.size();
    int[] polled = new int[rings.size()];
    try (Poller poller = new Poller(rings.size() + 1)) {
      poller.watch(stopSlot, thread.stopFd());
      do {
        for (int i = 0; i < rings.size(); i++) {
          polled[i] += poller.hungUp(i) ? 1 : 0;
          poller.watch(i, rings.get(i).pollFd(polled[i]));
        }
        poller.await(TICK_NS);
        drainAll();
      } while (!poller.ready(stopSlot));
    }
  }

  private void drainAll() {
    long startNs = System.nanoTime();
    ByteBuffer chunk = pool.take();
    for (int i = 0; i < rings.size(); i++) {
      Ring ring = rings.get(i);
      long head = ring.headAcquire();
      while (!ring.moveTo(chunk, head)) {
        submit(chunk, 0);
        chunk = pool.take();
      }
    }
    submit(chunk, startNs - WRITE_LAG_NS);
  }

  private void submit(ByteBuffer chunk, long completeUpToNs) {
    writer.execute(() -> taker.take(chunk, completeUpToNs), () -> pool.give(chunk));
  }

  /// Empties the rings once more, and ends the thread.
  void finish() {
    thread.stop();
  }
}
