package dev.perfquet.recorder;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;

/// Records copied from rings, on their way from the drain thread to the writer.
final class Chunk {
  /// Several times the largest record.
  static final int BYTES = 256 << 10;

  final ByteBuffer records = ByteBuffer.allocateDirect(BYTES).order(LITTLE_ENDIAN);

  /// Every record up to this time on the monotonic clock is in this chunk or an earlier one. 0 if
  /// unknown.
  long completeUpToNs;
}
