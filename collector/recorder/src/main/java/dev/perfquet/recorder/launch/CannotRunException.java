package dev.perfquet.recorder.launch;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.recorder.linux.Errno;

/// The command could not be executed.
public final class CannotRunException extends PerfquetException {
  private static final long serialVersionUID = 1;

  private final int exitStatus;

  CannotRunException(String program, long errno) {
    super("cannot run '" + program + "': " + Errno.describe(errno));
    exitStatus = errno == Errno.ENOENT ? 127 : 126;
  }

  /// Returns 127 if it was not found and 126 otherwise, as a shell does.
  public int exitStatus() {
    return exitStatus;
  }
}
