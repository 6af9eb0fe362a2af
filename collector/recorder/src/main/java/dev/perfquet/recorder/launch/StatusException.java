package dev.perfquet.recorder.launch;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.recorder.linux.Errno;

/// A reason not to run the command that has an exit status of its own.
public final class StatusException extends PerfquetException {
  private static final long serialVersionUID = 1;

  private final int exitStatus;

  public StatusException(String message, int exitStatus) {
    super(message);
    this.exitStatus = exitStatus;
  }

  /// As a shell does, gives 127 if the program was not found and 126 otherwise.
  static StatusException cannotRun(String program, long errno) {
    return new StatusException(
        "cannot run '" + program + "': " + Errno.describe(errno),
        errno == Errno.ENOENT ? 127 : 126);
  }

  public int exitStatus() {
    return exitStatus;
  }
}
