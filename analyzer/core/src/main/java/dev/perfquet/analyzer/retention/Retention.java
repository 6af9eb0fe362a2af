package dev.perfquet.analyzer.retention;

import dev.perfquet.analyzer.SavedResults;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.analyzer.gate.Unit;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.Pruning;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// The limits on a store's raw tables. The oldest runs lose theirs first, once their results are
/// saved.
public record Retention(@Nullable Long maxAgeNs, @Nullable Long maxBytes) {
  private static final int NAMED = 3;

  /// What was done, or would be.
  ///
  /// @param problems why a limit is not met
  public record Outcome(List<Pruning.Candidate> pruned, List<String> problems) {}

  private enum Mode {
    PLAN,
    WAIT,
    UNLESS_BUSY
  }

  /// Returns what [#apply] would do, and changes nothing. It cannot know the room that new results
  /// will take.
  public Outcome plan(Store store) {
    return run(store, Mode.PLAN);
  }

  public Outcome apply(Store store) {
    return run(store, Mode.WAIT);
  }

  /// Does nothing while another process prunes the store, so that scheduled recordings never pile
  /// up behind a long first pruning.
  public Outcome applyUnlessBusy(Store store) {
    return run(store, Mode.UNLESS_BUSY);
  }

  private Outcome run(Store store, Mode mode) {
    try (Closeable lock = mode == Mode.PLAN ? null : store.pruning().lock(mode == Mode.WAIT)) {
      return lock == null && mode != Mode.PLAN
          ? new Outcome(List.of(), List.of())
          : prune(store, mode == Mode.PLAN);
    } catch (IOException e) {
      throw new PerfquetException("cannot prune the store " + store.root(), e);
    }
  }

  private Outcome prune(Store store, boolean pretend) throws IOException {
    long earliestNs =
        maxAgeNs == null
            ? Long.MIN_VALUE
            : TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - maxAgeNs;
    // The expired go first, as the room that they free may spare the others.
    List<Pruning.Candidate> candidates =
        store.pruning().candidates().stream()
            .sorted(Comparator.comparing(run -> run.endedNs() >= earliestNs))
            .toList();
    List<Pruning.Candidate> pruned = new ArrayList<>();
    List<String> kept = new ArrayList<>();
    long excess = excess(store);
    for (Pruning.Candidate run : candidates) {
      if (run.endedNs() >= earliestNs && excess <= 0) {
        break;
      }
      if (pretend
          ? sound(store, run.runId())
          : SavedResults.ensure(store, run.runId()) && store.pruning().prune(run.runId())) {
        pruned.add(run);
        boolean wasOver = excess > 0;
        excess -= run.bytes();
        // Saved results take some of the room back.
        if (wasOver && excess <= 0 && !pretend) {
          excess = excess(store);
        }
      } else {
        kept.add(run.runId());
      }
    }
    List<String> problems = new ArrayList<>();
    if (!kept.isEmpty()) {
      problems.add(
          "kept "
              + Words.count(kept.size(), "run")
              + " whose results cannot be saved ("
              + String.join(", ", kept.subList(0, Math.min(NAMED, kept.size())))
              + (kept.size() > NAMED ? ", ..." : "")
              + "). `perfquet verify` names any damaged file; otherwise the disk is full or the store is read-only");
    }
    if (excess > 0 && maxBytes != null && maxBytes > 0) {
      problems.add(
          "the store is still "
              + Unit.BYTES.format((double) excess)
              + " over --max-size, as live runs and the runs, metrics and findings tables are never pruned");
    }
    return new Outcome(pruned, problems);
  }

  private long excess(Store store) throws IOException {
    return maxBytes == null ? 0 : store.pruning().bytes() - maxBytes;
  }

  private static boolean sound(Store store, String runId) {
    try (StoredRun run = store.run(runId)) {
      return SavedResults.saved(store, runId) || run.damage().isEmpty();
    }
  }
}
