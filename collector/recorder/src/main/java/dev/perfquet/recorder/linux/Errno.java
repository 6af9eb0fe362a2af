package dev.perfquet.recorder.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/// The error numbers that the recorder tells apart. They are the same on x86-64 and arm64.
public final class Errno {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int ESRCH = 3;
  public static final int EINTR = 4;
  public static final int EBADF = 9;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EACCES = 13;
  public static final int EBUSY = 16;
  public static final int ENODEV = 19;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int ENOSYS = 38;
  public static final int EOPNOTSUPP = 95;
  public static final int EALREADY = 114;

  private Errno() {}

  /// Returns the C library's words for an error number.
  public static String describe(long errno) {
    Linker linker = Linker.nativeLinker();
    try {
      MemorySegment text =
          (MemorySegment)
              linker
                  .downcallHandle(
                      linker.defaultLookup().findOrThrow("strerror"),
                      FunctionDescriptor.of(ADDRESS, JAVA_INT))
                  .invokeExact((int) errno);
      return text.reinterpret(Short.MAX_VALUE).getString(0);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call strerror", e);
    }
  }
}
