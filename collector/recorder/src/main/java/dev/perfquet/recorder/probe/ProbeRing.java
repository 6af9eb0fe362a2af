package dev.perfquet.recorder.probe;

import dev.perfquet.recorder.linux.Errno;
import dev.perfquet.recorder.linux.Syscall;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// A ring in a measured process's memory, as the thread that drains it sees it.
final class ProbeRing implements AutoCloseable {
  private static final int F_GET_SEALS = 1034;
  private static final int F_SEAL_SHRINK = 2;
  private static final int SEEK_END = 2;
  private static final int O_RDWR = 2;
  private static final int LOCK_EX_NB = 2 | 4;
  private static final long LARGEST = 16 << 20;

  private final int fd;
  private final long address;
  private final int size;
  private final ByteBuffer memory;
  private final long[] tallies = new long[Protocol.Tally.values().length];
  private long tail;

  private ProbeRing(int fd, long address, int size) {
    this.fd = fd;
    this.address = address;
    this.size = size;
    memory = Syscall.view(address, (long) Protocol.DATA_AT + size);
  }

  /// Maps an offered descriptor and closes it. Returns null unless it is a ring that cannot shrink.
  static @Nullable ProbeRing map(int offered) {
    long seals = Syscall.FCNTL.call(offered, F_GET_SEALS, 0);
    long size =
        seals >= 0 && (seals & F_SEAL_SHRINK) != 0
            ? Syscall.LSEEK.call(offered, 0, SEEK_END) - Protocol.DATA_AT
            : 0;
    // Opened anew, as the offered description holds the lock that tells whether the process lives.
    long own =
        size >= Protocol.DATA_AT && size <= LARGEST && Long.bitCount(size) == 1
            ? Syscall.open(Path.of("/proc/self/fd/" + offered), O_RDWR)
            : -1;
    Syscall.close(offered);
    if (own == -Errno.EMFILE) {
      Syscall.require(own, "cannot take a thread's ring");
    }
    long address = own < 0 ? -1 : Syscall.map((int) own, 0, Protocol.DATA_AT + size);
    if (address < 0 && own >= 0) {
      Syscall.close(own);
    }
    return address < 0 ? null : new ProbeRing((int) own, address, (int) size);
  }

  /// Returns whether its process has ended or called exec, so that nothing more will be written.
  boolean abandoned() {
    return Syscall.FLOCK.call(fd, LOCK_EX_NB, 0) == 0;
  }

  /// Returns the number of bytes that are waiting.
  int availableAcquire() {
    long available = memory.getLong(Protocol.HEAD_AT) - tail;
    VarHandle.acquireFence();
    if (available < 0 || available > size || available % 8 != 0) {
      throw new ProbeRecord.Corrupt("its write position is wrong");
    }
    return (int) available;
  }

  int size() {
    return size;
  }

  /// Moves as many whole records of the next `available` bytes as fit, and returns their size.
  int moveTo(ByteBuffer chunk, int available) {
    int from = (int) (tail & (size - 1));
    int length = Math.min(available, size - from);
    int start = chunk.position();
    chunk.put(start, memory, Protocol.DATA_AT + from, Math.min(length, chunk.remaining()));
    if (length > chunk.remaining()) {
      // The copy is walked, not the ring, which the process could change meanwhile.
      length = 0;
      while (length + 8 <= chunk.remaining()) {
        int next = chunk.getChar(start + length + Protocol.SIZE_AT);
        if (next == 0 || next % 8 != 0) {
          throw new ProbeRecord.Corrupt("a record's size is wrong");
        }
        if (length + next > chunk.remaining()) {
          break;
        }
        length += next;
      }
    }
    chunk.position(start + length);
    tail += length;
    VarHandle.releaseFence();
    memory.putLong(Protocol.TAIL_AT, tail);
    return length;
  }

  /// Returns how much each tally has grown, or null if none has.
  long @Nullable [] takeTallies() {
    long[] grown = null;
    for (int i = 0; i < tallies.length; i++) {
      long now = memory.getLong(Protocol.TALLIES_AT + 8 * i);
      if (now < tallies[i] || now >>> 48 != 0) {
        throw new ProbeRecord.Corrupt("a tally is wrong");
      }
      if (now > tallies[i]) {
        grown = grown == null ? new long[tallies.length] : grown;
        grown[i] = now - tallies[i];
        tallies[i] = now;
      }
    }
    return grown;
  }

  @Override
  public void close() {
    Syscall.MUNMAP.call(address, (long) Protocol.DATA_AT + size, 0);
    Syscall.close(fd);
  }
}
