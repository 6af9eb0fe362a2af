package dev.perfquet.recorder;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// Keeps a reserve on the store's disk: enough to seal the run, and to leave the host room to work.
record DiskSpace(Path store) {
  private static final long RESERVE_BYTES = 128 << 20;

  /// Returns what is wrong, or null while there is room. A small disk keeps a tenth.
  @Nullable String shortage() {
    long usable = store.toFile().getUsableSpace();
    long total = store.toFile().getTotalSpace();
    return total == 0 || usable >= Math.min(RESERVE_BYTES, total / 10)
        ? null
        : "the disk of the store " + store + " has only " + usable / 1024 + " KiB left";
  }
}
