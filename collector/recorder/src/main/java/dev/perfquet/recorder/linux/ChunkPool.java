package dev.perfquet.recorder.linux;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/// Buffers in which records travel from a draining thread to the writer. When all are in use the
/// drain waits, and the rings behind it fill, drop and count.
public final class ChunkPool {
  /// Several times the largest record.
  private static final int CHUNK_BYTES = 256 << 10;

  private final java.util.concurrent.Semaphore allowance;
  private final Deque<ByteBuffer> spare = new ConcurrentLinkedDeque<>();

  public ChunkPool(int totalBytes) {
    allowance = new java.util.concurrent.Semaphore(totalBytes / CHUNK_BYTES);
  }

  /// Returns an empty buffer. The one used last comes first, so a quiet run touches few.
  public ByteBuffer take() {
    allowance.acquireUninterruptibly();
    ByteBuffer chunk = spare.pollFirst();
    return chunk == null ? ByteBuffer.allocateDirect(CHUNK_BYTES).order(LITTLE_ENDIAN) : chunk;
  }

  public void give(ByteBuffer chunk) {
    spare.addFirst(chunk.clear());
    allowance.release();
  }
}
