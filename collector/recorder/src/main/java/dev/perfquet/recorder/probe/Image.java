package dev.perfquet.recorder.probe;

import dev.perfquet.formats.table.Cells;
import dev.perfquet.recorder.linux.Pidfd;
import org.jspecify.annotations.Nullable;

/// A measured process, from its first ring until it exits or calls exec.
final class Image {
  final int pid;

  /// False in another pid namespace, whose thread ids mean nothing here.
  final boolean sameNamespace;

  /// Rings and images share one numbering, from which region ids are made.
  final int number;

  final @Nullable Pidfd handle;

  /// Belongs to the draining thread. All that follows belongs to the writer.
  int ringsDrained;

  int rings;
  final long[] tallies = new long[Protocol.Tally.values().length];
  long talliedNs = -1;

  /// When it was last seen to be stopped.
  long stoppedNs;

  @Nullable GpuProcess gpu;

  Image(int pid, boolean sameNamespace, int number, @Nullable Pidfd handle) {
    this.pid = pid;
    this.sameNamespace = sameNamespace;
    this.number = number;
    this.handle = handle;
  }

  /// Returns the cell for a thread id that the process gave.
  long tid(int given) {
    return sameNamespace && given > 0 ? given : Cells.NULL;
  }
}
