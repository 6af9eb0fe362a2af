package dev.perfquet.recorder;

import java.util.Map;

/// One source of a recording's rows. A new kind of source implements this, and gets a line in
/// [Recording].
interface Feed {
  /// Starts at the run's start, given on the monotonic and the wall clock. A command is not yet
  /// released.
  void start(long startNs, long startUnixNs);

  /// Is called soon after the start, and then at least twice a second.
  default void glance() {}

  /// Marks the end of a counter interval.
  default void interval(long timeNs) {}

  /// Stops, and gives the writer its last tasks.
  void stop(long endNs);

  /// Adds to the run and its settings, after the writer has finished.
  default void complete(Map<String, String> settings) {}
}
