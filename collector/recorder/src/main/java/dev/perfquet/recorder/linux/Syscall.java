package dev.perfquet.recorder.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.perfquet.formats.PerfquetException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/// The system calls that the recorder makes. All go through one method handle, as each costs
/// start-up time.
public enum Syscall {
  READ(0, 63),
  WRITE(1, 64),
  CLOSE(3, 57),
  MMAP(9, 222),
  MUNMAP(11, 215),
  IOCTL(16, 29),
  OPENAT(257, 56),
  LSEEK(8, 62),
  CLOCK_GETTIME(228, 113),
  FCNTL(72, 25),
  FLOCK(73, 32),
  SOCKET(41, 198),
  BIND(49, 200),
  LISTEN(50, 201),
  ACCEPT4(288, 242),
  RECVMSG(47, 212),
  GETSOCKOPT(55, 209),
  PPOLL(271, 73),
  SIGNALFD4(289, 74),
  EVENTFD2(290, 19),
  PERF_EVENT_OPEN(298, 241),
  PRLIMIT64(302, 261),
  PIDFD_SEND_SIGNAL(424, 424),
  FSOPEN(430, 430),
  FSCONFIG(431, 431),
  FSMOUNT(432, 432),
  PIDFD_OPEN(434, 434);

  public static final int O_CLOEXEC = 0x80000;
  private static final int AT_FDCWD = -100;

  private static final MethodHandle SYSCALL =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
                  JAVA_LONG),
              Linker.Option.firstVariadicArg(1),
              Linker.Option.captureCallState("errno"));

  /// On Linux the captured state is errno alone.
  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  private final int number;

  Syscall(int x86, int arm) {
    number = System.getProperty("os.arch").equals("aarch64") ? arm : x86;
  }

  /// Returns the result, or minus errno. An interrupted call is made again.
  public long call(long a, long b, long c, long d, long e, long f) {
    MemorySegment state = ERRNO.get();
    try {
      while (true) {
        long result = (long) SYSCALL.invokeExact(state, (long) number, a, b, c, d, e, f);
        int errno = result == -1 ? state.asByteBuffer().order(LITTLE_ENDIAN).getInt(0) : 0;
        if (errno != Errno.EINTR) {
          return errno == 0 ? result : -errno;
        }
      }
    } catch (Throwable t) {
      throw new IllegalStateException("cannot call " + this, t);
    }
  }

  public long call(long a, long b, long c) {
    return call(a, b, c, 0, 0, 0);
  }

  /// Returns a result that is no error.
  ///
  /// @throws PerfquetException that names `action` otherwise
  public static long require(long result, String action) {
    if (result == -Errno.EMFILE) {
      throw new PerfquetException(action + ": " + Advice.descriptors());
    }
    if (result < 0) {
      throw new PerfquetException(action + ": " + Errno.describe(-result));
    }
    return result;
  }

  /// Returns a descriptor, or minus errno.
  public static long open(Path path, int flags) {
    try (Struct name = Struct.of(path.toString())) {
      return OPENAT.call(AT_FDCWD, name.address, flags | O_CLOEXEC);
    }
  }

  public static void close(long fd) {
    CLOSE.call(fd, 0, 0);
  }

  /// Maps a descriptor shared and writable. Returns the address, or minus errno.
  public static long map(int fd, long offset, long size) {
    return MMAP.call(0, size, 3, 1, fd, offset);
  }

  /// Returns a view of mapped memory, which must not be used once it is unmapped.
  public static ByteBuffer view(long address, long size) {
    return MemorySegment.ofAddress(address).reinterpret(size).asByteBuffer().order(LITTLE_ENDIAN);
  }
}
