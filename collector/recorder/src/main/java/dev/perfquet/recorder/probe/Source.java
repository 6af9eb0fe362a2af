package dev.perfquet.recorder.probe;

import dev.perfquet.formats.journal.Name;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One ring, as the writer sees it: what is open on the thread that has it.
final class Source {
  /// A region that has begun. The objects are used again.
  static final class OpenRegion {
    long number;
    long parent;
    long tid;
    long startNs;
    Name name;

    OpenRegion(Name name) {
      this.name = name;
    }
  }

  final Image image;
  final int number;
  final List<OpenRegion> regions = new ArrayList<>();
  int depth;
  boolean corrupt;

  /// Whether a guarded read has disagreed with read(2).
  boolean guardedReadsWrong;

  // A call that is waiting for the GPU, if `waitCall` is set.
  @Nullable Name waitCall;
  long waitDevice;
  long waitStream;
  long waitScope;
  long waitTid;
  long waitStartNs;

  Source(Image image, int number) {
    this.image = image;
    this.number = number;
  }
}
