package dev.perfquet.recorder.linux;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/// Zeroed native memory for a system call's argument. It belongs to the thread that made it.
public final class Struct implements AutoCloseable {
  private final Arena arena = Arena.ofConfined();
  public final ByteBuffer bytes;
  public final long address;

  public Struct(int size) {
    MemorySegment memory = arena.allocate(size, 8);
    bytes = memory.asByteBuffer().order(LITTLE_ENDIAN);
    address = memory.address();
  }

  /// Returns a C string.
  public static Struct of(String text) {
    byte[] utf8 = text.getBytes(UTF_8);
    Struct string = new Struct(utf8.length + 1);
    string.bytes.put(0, utf8);
    return string;
  }

  /// Returns the C string at its start.
  public String string() {
    return MemorySegment.ofBuffer(bytes.duplicate().clear()).getString(0);
  }

  @Override
  public void close() {
    arena.close();
  }
}
