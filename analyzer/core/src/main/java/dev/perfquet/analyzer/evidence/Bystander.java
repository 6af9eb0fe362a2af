package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Another run that was recorded on the same host at the same time.
///
/// @param shiftNs what to add to its times to get this run's
public record Bystander(StoredRun run, long shiftNs) {
  /// Returns how to shift `other`'s times if the two overlapped on one clock, or else null.
  public static @Nullable Long shiftNs(Row own, Row other) {
    if (!(own.number(Runs.START_MONOTONIC_NS) instanceof Long ownNs
            && other.number(Runs.START_MONOTONIC_NS) instanceof Long otherNs)
        || !own.has(Runs.BOOT_ID)
        || !Objects.equals(own.text(Runs.BOOT_ID), other.text(Runs.BOOT_ID))) {
      return null;
    }
    long shiftNs = otherNs - ownNs;
    return shiftNs < own.number(Runs.DURATION_NS, 0) && -shiftNs < other.number(Runs.DURATION_NS, 0)
        ? Long.valueOf(shiftNs)
        : null;
  }

  String label(String who) {
    return who + " of the run " + run.info().text(Runs.NAME, "") + " (" + run.id() + ")";
  }
}
