package dev.perfquet.recorder;

import dev.perfquet.recorder.linux.Poller;
import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import dev.perfquet.recorder.perf.Ring;
import java.util.List;

/// The thread that empties the rings. It only copies, so that nothing slow can make the kernel
/// drop.
final class Drain {
  /// The longest that a record waits in a ring.
  private static final long TICK_NS = 333_000_000;

  /// The kernel reads its clock before it writes a record, and may be interrupted in between.
  private static final long WRITE_LAG_NS = 20_000_000;

  private final List<Ring> rings;
  private final RowWriter writer;
  private final int stopFd =
      (int)
          Syscall.require(Syscall.EVENTFD2.call(0, Syscall.O_CLOEXEC, 0), "cannot make an eventfd");
  private final Thread thread;

  Drain(List<Ring> rings, RowWriter writer) {
    this.rings = rings;
    this.writer = writer;
    thread =
        Thread.ofPlatform()
            .name("pq-drain")
            .daemon()
            .uncaughtExceptionHandler((_, e) -> writer.fail(e))
            .start(this::run);
  }

  private void run() {
    int stopSlot = rings.size();
    int[] polled = new int[rings.size()];
    try (Poller poller = new Poller(rings.size() + 1)) {
      poller.watch(stopSlot, stopFd);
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
    Chunk chunk = writer.emptyChunk();
    for (int i = 0; i < rings.size(); i++) {
      Ring ring = rings.get(i);
      long head = ring.headAcquire();
      while (!ring.moveTo(chunk.records, head)) {
        writer.submit(chunk);
        chunk = writer.emptyChunk();
      }
    }
    chunk.completeUpToNs = startNs - WRITE_LAG_NS;
    writer.submit(chunk);
  }

  /// Empties the rings once more, and ends the thread.
  void finish() {
    try (Struct one = new Struct(8)) {
      one.bytes.putLong(0, 1);
      Syscall.WRITE.call(stopFd, one.address, 8);
      thread.join();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    Syscall.close(stopFd);
  }
}
