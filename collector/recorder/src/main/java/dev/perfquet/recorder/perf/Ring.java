package dev.perfquet.recorder.perf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.perfquet.formats.perf.PerfAbi;
import dev.perfquet.recorder.linux.Errno;
import dev.perfquet.recorder.linux.Syscall;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One CPU's ring of perf records, mapped writable so that the kernel drops and counts, and never
/// overwrites.
public final class Ring implements AutoCloseable {
  // In struct perf_event_mmap_page.
  private static final int HEAD_AT = 1024;
  private static final int TAIL_AT = 1032;

  /// Above any record but one with a very long path. With less room than this, the kernel may have
  /// dropped one.
  private static final int NEARLY_FULL_BYTES = 4096;

  /// 4 KiB on x86-64, and 4, 16 or 64 KiB on arm64.
  public static final int PAGE_BYTES = pageBytes();

  final int cpu;

  /// Any of these can be polled for the ring, until its thread and that thread's children have
  /// ended.
  final List<EventFd> writers = new ArrayList<>();

  private final long address;
  private final int size;
  private final ByteBuffer memory;
  private long tail;
  private volatile boolean wasFull;
  private volatile boolean everFull;

  private Ring(int cpu, long address, int size) {
    this.cpu = cpu;
    this.address = address;
    this.size = size;
    this.memory = Syscall.view(address, (long) PAGE_BYTES + size);
  }

  private static int pageBytes() {
    try (BufferedReader smaps = Files.newBufferedReader(Path.of("/proc/self/smaps"), ISO_8859_1)) {
      return 1024
          * Integer.parseInt(
              smaps
                  .lines()
                  .filter(line -> line.startsWith("KernelPageSize:"))
                  .findFirst()
                  .orElse("4")
                  .replaceAll("\\D", ""));
    } catch (IOException e) {
      return 4096;
    }
  }

  /// Returns null if the locked-memory limit does not allow it.
  static @Nullable Ring map(EventFd owner, int cpu, int size) {
    long address = Syscall.map(owner.fd(), 0, (long) PAGE_BYTES + size);
    return address == -Errno.EPERM || address == -Errno.ENOMEM
        ? null
        : new Ring(cpu, Syscall.require(address, "cannot map a ring"), size);
  }

  /// Returns the `index`th descriptor that can be polled for this ring, or -1.
  public int pollFd(int index) {
    return index < writers.size() ? writers.get(index).fd() : -1;
  }

  /// Returns the position up to which the kernel has written.
  public long headAcquire() {
    long head = memory.getLong(HEAD_AT);
    VarHandle.acquireFence();
    if (head != tail) {
      wasFull = head - tail > size - Math.min(size / 2, NEARLY_FULL_BYTES);
      everFull = everFull || wasFull;
    }
    return head;
  }

  /// Returns whether the ring was full when it last had records, so that a loss may be unreported.
  boolean wasFull() {
    return wasFull;
  }

  /// Returns whether the ring has been full at any time, even if the drain has yet to see it.
  boolean everFull() {
    return memory.getLong(HEAD_AT) - memory.getLong(TAIL_AT) > size - NEARLY_FULL_BYTES || everFull;
  }

  /// Moves as many whole records before `head` as fit, and returns whether that was all of them.
  public boolean moveTo(ByteBuffer chunk, long head) {
    long end = head;
    if (head - tail > chunk.remaining()) {
      // Headers are aligned, so none straddles the ring's end.
      end = tail;
      for (long next = tail;
          next - tail <= chunk.remaining();
          next += PerfAbi.size(memory, PAGE_BYTES + (int) (next & (size - 1)))) {
        end = next;
      }
    }
    int length = (int) (end - tail);
    int from = (int) (tail & (size - 1));
    int first = Math.min(length, size - from);
    chunk
        .put(chunk.position(), memory, PAGE_BYTES + from, first)
        .put(chunk.position() + first, memory, PAGE_BYTES, length - first);
    chunk.position(chunk.position() + length);
    tail = end;
    VarHandle.releaseFence();
    memory.putLong(TAIL_AT, tail);
    return end == head;
  }

  @Override
  public void close() {
    Syscall.MUNMAP.call(address, (long) PAGE_BYTES + size, 0);
  }
}
