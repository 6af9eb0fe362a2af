package dev.perfquet.recorder;

import dev.perfquet.formats.perf.PerfRecord;
import dev.perfquet.formats.perf.RecordDecoder;
import dev.perfquet.formats.perf.RecordQueue;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Row;
import dev.perfquet.recorder.perf.LossLedger;
import dev.perfquet.recorder.perf.Streams;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The thread that turns records into rows and journals them. It alone touches the run while it
/// lives.
///
/// After a failure it discards what it is given, so that the drain never waits on it.
final class RowWriter {
  /// With the drain's tick, this keeps what a kill can lose well under a second.
  private static final long COMMIT_NS = 300_000_000;

  /// Beyond 32 MiB of backlog the drain waits, and the kernel drops and counts.
  private static final int MOST_CHUNKS = (32 << 20) / Chunk.BYTES;

  private static final long BOOK_SKIPS_NS = 10_000_000_000L;
  private static final long RESCAN_NS = 1_000_000_000;

  private final RunWriter run;
  private final Heap heap = new Heap();
  private final Symbolizer symbolizer;
  private final RecordQueue queue;
  private final RecordDecoder decoder;
  private final Consumer<PerfRecord> decode;
  private final LossLedger losses;
  private final ProcessScanner scanner;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("pq-rows").daemon().factory());
  private final java.util.concurrent.Semaphore allowance =
      new java.util.concurrent.Semaphore(MOST_CHUNKS);
  private final Deque<Chunk> spare = new ConcurrentLinkedDeque<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private long startNs;
  private long coveredNs;
  private long committedNs;
  private long rescanAfterNs;
  private long skipsBookedNs;
  private boolean mappingsInDoubt;

  RowWriter(RunWriter run, Streams streams, Symbolizer symbolizer) {
    this.run = run;
    this.symbolizer = symbolizer;
    queue = new RecordQueue(streams.newRecord());
    losses = new LossLedger(streams, run);
    decoder =
        new RecordDecoder(
            run,
            symbolizer,
            (cpu, fromNs, toNs, count) -> {
              losses.lost(cpu, fromNs, toNs, count);
              mappingsInDoubt = true;
            });
    decode = decoder::accept;
    scanner = new ProcessScanner(decoder.tasks());
    decoder.tasks().onStranger(scanner::scanStranger);
  }

  /// Returns the decoder, to be set up before the first chunk.
  RecordDecoder decoder() {
    return decoder;
  }

  void startAt(long monotonicNs, long unixNs) {
    startNs = monotonicNs;
    decoder.startAt(monotonicNs, unixNs);
  }

  /// Returns a chunk to fill. The one used last comes first, so a quiet run touches few.
  Chunk emptyChunk() {
    allowance.acquireUninterruptibly();
    Chunk chunk = spare.pollFirst();
    return chunk == null ? new Chunk() : chunk;
  }

  void submit(Chunk chunk) {
    thread.execute(
        () -> {
          guard(() -> take(chunk));
          chunk.records.clear();
          chunk.completeUpToNs = 0;
          spare.addFirst(chunk);
          allowance.release();
        });
  }

  private void take(Chunk chunk) {
    queue.add(chunk.records, 0, chunk.records.position());
    if (chunk.completeUpToNs == 0) {
      return;
    }
    queue.flush(chunk.completeUpToNs, decode);
    coveredNs = Math.max(0, chunk.completeUpToNs - startNs);
    decoder.advance(coveredNs);
    if (mappingsInDoubt && coveredNs >= rescanAfterNs) {
      mappingsInDoubt = false;
      rescanAfterNs = coveredNs + RESCAN_NS;
      decoder.tasks().pids().forEach(scanner::scanCode);
    }
    if (coveredNs - skipsBookedNs >= BOOK_SKIPS_NS) {
      skipsBookedNs = coveredNs;
      losses.bookSkips(coveredNs);
    }
    if (coveredNs - committedNs >= COMMIT_NS) {
      commit();
    }
  }

  private void commit() {
    committedNs = coveredNs;
    run.commit(coveredNs);
    heap.keepSmall();
  }

  /// Journals rows at once.
  void add(List<Row> rows) {
    execute(
        () -> {
          rows.forEach(run::add);
          commit();
        });
  }

  /// Describes processes that are already running.
  void scan(Supplier<List<Integer>> pids) {
    execute(() -> pids.get().forEach(scanner::scan));
  }

  private void execute(Runnable task) {
    thread.execute(() -> guard(task));
  }

  private void guard(Runnable task) {
    try {
      if (failure.get() == null) {
        task.run();
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  void fail(Throwable cause) {
    failure.compareAndSet(null, cause);
  }

  boolean failed() {
    return failure.get() != null;
  }

  /// Writes everything that is left of a run that ended at `endNs`, and ends the thread.
  ///
  /// @throws RuntimeException the first failure, if there was one
  void finish(long endNs) {
    execute(
        () -> {
          queue.flush(Long.MAX_VALUE, decode);
          losses.finish(decoder, endNs);
          decoder.finish();
        });
    thread.close();
    symbolizer.close();
    if (failure.get() instanceof Throwable cause) {
      throw cause instanceof RuntimeException unchecked
          ? unchecked
          : new IllegalStateException(cause);
    }
  }
}
