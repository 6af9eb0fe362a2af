package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.PerfquetException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/// Reads, and so decompresses, a stream on a second thread, a few blocks ahead of its consumer.
public final class ReadAhead extends InputStream {
  private static final int BLOCK_BYTES = 1 << 18;
  private static final int BLOCKS = 8;

  private final InputStream source;
  private final ExecutorService reader =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("pq-read").daemon().factory());
  private final Deque<CompletableFuture<ByteBuffer>> ahead = new ArrayDeque<>();
  private ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES).limit(0);

  public ReadAhead(InputStream source) {
    this.source = source;
    for (int i = 1; i < BLOCKS; i++) {
      refill(ByteBuffer.allocate(BLOCK_BYTES));
    }
  }

  private void refill(ByteBuffer empty) {
    ahead.add(
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return empty.clear().limit(source.readNBytes(empty.array(), 0, BLOCK_BYTES));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            reader));
  }

  private boolean more() throws IOException {
    if (!block.hasRemaining()) {
      refill(block);
      try {
        block = ahead.remove().join();
      } catch (CompletionException e) {
        switch (e.getCause()) {
          case UncheckedIOException io when io.getCause() != null -> throw io.getCause();
          case PerfquetException known -> throw known;
          case null, default -> throw e;
        }
      }
    }
    return block.hasRemaining();
  }

  @Override
  public int read() throws IOException {
    return more() ? block.get() & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int at, int length) throws IOException {
    if (!more()) {
      return -1;
    }
    int count = Math.min(length, block.remaining());
    block.get(into, at, count);
    return count;
  }

  @Override
  public void close() throws IOException {
    reader.close();
    source.close();
  }
}
