package dev.perfquet.formats.store;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.journal.JournalWriter;
import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.OpenRows;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Table;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// Writes one run: rows go to a journal, and a second thread seals full segments into Parquet.
///
/// One thread at a time uses it. Closed without [#finish], a run that has begun is left for
/// recovery, and one that has not leaves nothing.
public final class RunWriter implements AutoCloseable {
  private static final int FRAME_ROWS = 8_192;
  private static final long SEGMENT_BYTES = Long.getLong("perfquet.segment.bytes", 20 << 20);
  private static final int PACES_PER_LOOK = 64;
  private static final long SEGMENT_NS = TimeUnit.MINUTES.toNanos(5);

  /// The most segments that wait unsealed for late names.
  private static final int MOST_HELD = 16;

  private final Layout layout;
  private final String runId;
  private final WorkFolder work;
  private final RunLock lock;
  private final Sealer sealer;
  private final JournalWriter journal;
  private final ExecutorService sealing =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("pq-seal").daemon().factory());
  private final Map<String, String> answers = new HashMap<>();
  private CompletableFuture<?> sealed = CompletableFuture.completedFuture(null);
  private @Nullable Manifest header;
  private int segment;
  private int firstUnsealed;
  private long segmentOpenedNs = System.nanoTime();
  private int unsettledNames;
  private int paces;
  private boolean closed;

  RunWriter(Layout layout) throws IOException {
    this.layout = layout;
    runId = RunIds.next();
    work = layout.work(runId);
    sealer = new Sealer(layout, runId);
    try {
      lock = RunLock.create(work);
      journal = new JournalWriter(work.journal(0));
    } catch (IOException e) {
      work.delete();
      throw e;
    }
  }

  public String runId() {
    return runId;
  }

  public TableWriter table(Table table) {
    return journal.table(table);
  }

  public void add(Row row) {
    table(row.table()).add(row);
  }

  /// Keeps rows that have not ended, so that they outlive a crash.
  public void track(Table table, OpenRows rows) {
    journal.track(table, rows);
  }

  /// Makes the run visible. From here on, a crash leaves it as `interrupted`, described by `run`.
  public void begin(Row run) {
    writeHeader(Row.fromMap(Runs.TABLE, run.toMap()).set(Runs.STATUS, Runs.INTERRUPTED));
  }

  private void writeHeader(Row run) {
    if (run.number(Runs.START_UNIX_NS) instanceof Long ns) {
      run.set(Runs.STARTED_AT, Math.floorDiv(ns, 1_000));
    }
    Manifest next =
        new Manifest(runId, run.set(Runs.VERSION, Store.version()), List.of(), List.of());
    try {
      next.write(work.header(), work.temporary());
    } catch (IOException e) {
      throw failure(e);
    }
    header = next;
  }

  /// Says that `count` more [Name#late] names await [#settle]. Sealing waits for them, within a
  /// limit.
  public void expectNames(int count) {
    unsettledNames += count;
  }

  /// Gives a late name its text, or with null its fallback.
  public void settle(Name late, @Nullable String text) {
    unsettledNames--;
    if (text != null) {
      answers.put(late.text(), text);
    }
  }

  /// Commits if enough rows are waiting. Call it between records, never inside one.
  public void pace(long timeNs) {
    if (++paces % PACES_PER_LOOK == 0 && journal.pendingRows() >= FRAME_ROWS) {
      commit(timeNs);
    }
  }

  /// Journals the rows so far, which cover the run up to `timeNs`.
  public void commit(long timeNs) {
    try {
      if (sealed.isCompletedExceptionally()) {
        awaitSealing();
      }
      journal.commit(Math.max(0, timeNs));
      if (journal.bytes() >= SEGMENT_BYTES || System.nanoTime() - segmentOpenedNs >= SEGMENT_NS) {
        journal.rotate(work.journal(++segment), Math.max(0, timeNs));
        segmentOpenedNs = System.nanoTime();
        if (unsettledNames == 0 || segment - firstUnsealed >= MOST_HELD) {
          sealFullSegments();
        }
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private void sealFullSegments() {
    Map<String, String> known = Map.copyOf(answers);
    answers.clear();
    Manifest visible = header;
    while (firstUnsealed < segment) {
      int full = firstUnsealed++;
      sealed =
          sealed.thenRunAsync(
              () -> {
                try {
                  sealer.seal(full, false, known);
                  if (visible != null) {
                    sealer.publish(visible, Manifest.read(work.receipt(full)).files());
                  }
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              },
              sealing);
    }
  }

  private void awaitSealing() throws IOException {
    try {
      sealed.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof UncheckedIOException io) {
        throw io.getCause();
      }
      throw e;
    }
  }

  /// Stores the run for good, with `run` as its row.
  public void finish(Row run) {
    try {
      journal.commit(run.number(Runs.DURATION_NS, 0));
      awaitSealing();
      writeHeader(run);
      sealer.finish(answers);
    } catch (IOException e) {
      throw failure(e);
    }
    close();
  }

  /// Removes a run that has begun and has no rows, as when its command could not start.
  public void discard() {
    header = null;
    close();
  }

  private PerfquetException failure(IOException e) {
    return Store.writeFailure(layout, e);
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (lock) {
      sealed.exceptionally(_ -> null).join();
      sealing.shutdown();
      journal.close();
      if (header == null) {
        work.delete();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }
}
