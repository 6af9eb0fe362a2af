package dev.perfquet.recorder;

/// Keeps the recorder's heap near what it needs. Left alone, the JVM grows it to its limit before
/// it first collects old garbage, and a long run's memory would not be flat.
final class Heap {
  private static final long SLACK_BYTES = 12 << 20;

  private long limitBytes = used() + SLACK_BYTES;

  private static long used() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /// Collects if the heap has grown by half since it last did. That pauses the drain for a few
  /// milliseconds.
  void keepSmall() {
    if (used() > limitBytes) {
      System.gc();
      limitBytes = used() + Math.max(SLACK_BYTES, used() / 2);
    }
  }
}
