package dev.perfquet.recorder.probe;

import dev.perfquet.recorder.linux.ChunkPool;
import dev.perfquet.recorder.linux.Pidfd;
import dev.perfquet.recorder.linux.Poller;
import dev.perfquet.recorder.linux.StoppableThread;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// The thread that takes rings from measured processes and empties them. It only copies.
///
/// A probe makes no system call to say that it wrote, so this polls: often while there is much to
/// take, seldom while there is little, and not at all while there is no ring and no deadline.
public final class ProbeDrain {
  private static final long BUSY_NS = 2_000_000;
  private static final long CALM_NS = 25_000_000;
  private static final long IDLE_NS = TimeUnit.HOURS.toNanos(1);
  private static final long SLOW_LOOK_NS = 250_000_000;

  /// A process has at most 2,048 rings.
  private static final int MOST_RINGS = 32_768;

  /// Runs tasks, in order, on the thread that writes rows.
  public interface Writer {
    /// `always` follows `task`, even after a failure.
    void execute(Runnable task, Runnable always);

    void fail(Throwable cause);
  }

  private record Attached(ProbeRing ring, Source source) {}

  private record ImageKey(int pid, long image) {}

  private final ProbeSocket socket;
  private final ProbeDecoder decoder;
  private final Writer writer;
  private final boolean ticking;
  private final ChunkPool pool = new ChunkPool(16 << 20);
  private final List<Attached> rings = new ArrayList<>();
  private final Map<ImageKey, Image> images = new HashMap<>();
  private final StoppableThread thread;
  private List<Runnable> tasks = new ArrayList<>();
  private @Nullable ByteBuffer chunk;
  private int numbered;
  private long slowLookAtNs;

  /// With `ticking`, the decoder hears of the time even while there is no ring.
  public ProbeDrain(ProbeSocket socket, ProbeDecoder decoder, Writer writer, boolean ticking) {
    this.socket = socket;
    this.decoder = decoder;
    this.writer = writer;
    this.ticking = ticking;
    thread = new StoppableThread("pq-probes", writer::fail);
    thread.start(this::run);
  }

  private void run() {
    try (Poller poller = new Poller(2)) {
      poller.watch(0, thread.stopFd());
      poller.watch(1, socket.fd());
      long pauseNs = 0;
      do {
        poller.await(pauseNs);
        pauseNs = round(poller.ready(0), poller.ready(1));
      } while (!poller.ready(0));
    } finally {
      rings.forEach(attached -> attached.ring.close());
    }
  }

  /// Empties every ring, and returns how long to pause.
  private long round(boolean last, boolean knocked) {
    long startNs = System.nanoTime();
    socket.accept(this::attach);
    boolean slowLook = last || startNs >= slowLookAtNs;
    slowLookAtNs = slowLook ? startNs + SLOW_LOOK_NS : slowLookAtNs;
    boolean busy = knocked;
    for (Iterator<Attached> each = rings.iterator(); each.hasNext(); ) {
      Attached attached = each.next();
      // Asked first, so that whatever it wrote before it ended is still taken. The watchdog must
      // never
      // mistake a process that has gone on to another program for one that is stuck.
      boolean gone = (slowLook || ticking) && attached.ring.abandoned();
      String fault = null;
      try {
        busy |= copy(attached) > attached.ring.size() / 256;
        if ((slowLook || gone) && attached.ring.takeTallies() instanceof long[] grown) {
          tasks.add(() -> decoder.tally(attached.source, grown));
        }
      } catch (ProbeRecord.Corrupt e) {
        fault = e.getMessage();
      }
      if (gone || fault != null) {
        String why = fault;
        tasks.add(() -> decoder.detach(attached.source, why));
        attached.ring.close();
        each.remove();
        if (--attached.source.image.ringsDrained == 0) {
          images.values().remove(attached.source.image);
        }
      }
    }
    tasks.add(() -> decoder.endRound(startNs));
    submit();
    return busy || socket.expecting()
        ? BUSY_NS
        : rings.isEmpty() && !ticking && !slowLook
            ? SLOW_LOOK_NS
            : rings.isEmpty() && !ticking ? IDLE_NS : CALM_NS;
  }

  private void attach(ProbeSocket.Offer offer) {
    ProbeRing ring = ProbeRing.map(offer.fd());
    if (ring == null || rings.size() == MOST_RINGS) {
      if (ring != null) {
        ring.close();
      }
      tasks.add(() -> decoder.refused(offer.pid()));
      return;
    }
    Image image =
        images.computeIfAbsent(
            new ImageKey(offer.pid(), offer.image()),
            _ -> {
              // If the ring is still in use after the handle was opened, the pid was still this
              // process's.
              Pidfd handle = ticking ? Pidfd.openIfAlive(offer.pid()) : null;
              boolean current = handle != null && !ring.abandoned();
              if (handle != null && !current) {
                handle.close();
              }
              return new Image(
                  offer.pid(), offer.pid() == offer.ownPid(), numbered++, current ? handle : null);
            });
    image.ringsDrained++;
    Source source = new Source(image, numbered++);
    rings.add(new Attached(ring, source));
    tasks.add(() -> decoder.attach(source));
  }

  private int copy(Attached attached) {
    int available = attached.ring.availableAcquire();
    for (int left = available; left > 0; ) {
      if (chunk == null) {
        chunk = pool.take();
      }
      ByteBuffer target = chunk;
      int from = target.position();
      int moved = attached.ring.moveTo(target, left);
      left -= moved;
      if (moved > 0) {
        tasks.add(() -> decoder.accept(attached.source, target, from, from + moved));
      } else {
        submit();
      }
    }
    return available;
  }

  private void submit() {
    List<Runnable> due = tasks;
    ByteBuffer filled = chunk;
    tasks = new ArrayList<>();
    chunk = null;
    writer.execute(
        () -> due.forEach(Runnable::run),
        () -> {
          if (filled != null) {
            pool.give(filled);
          }
        });
  }

  /// Empties the rings once more, and ends the thread.
  public void finish() {
    thread.stop();
  }
}
