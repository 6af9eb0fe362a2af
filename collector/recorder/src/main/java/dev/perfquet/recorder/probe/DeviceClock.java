package dev.perfquet.recorder.probe;

import dev.perfquet.formats.table.Cells;

/// Maps a device's own clock to the run's, from the commands themselves. It needs no help from the
/// driver.
///
/// A command is stamped as queued at some moment inside its launch call. So each call bounds the
/// offset between the clocks, and keeping the offset within the latest bounds also follows any
/// drift.
final class DeviceClock {
  private long offsetNs = Cells.NULL;

  /// Returns what to add to one command's device times.
  ///
  /// @param heardNs when its completion was reported, which cannot be before its end
  long offset(long launchNs, long callNs, long queuedNs, long endNs, long heardNs) {
    long least = launchNs - queuedNs;
    offsetNs = offsetNs == Cells.NULL ? least : Math.clamp(offsetNs, least, least + callNs);
    return Math.min(offsetNs, heardNs - endNs);
  }
}
