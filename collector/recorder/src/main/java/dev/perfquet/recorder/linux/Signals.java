package dev.perfquet.recorder.linux;

import dev.perfquet.formats.BadInputException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// The signals that ask the recorder to stop. The starter blocked them, so they wait here to be
/// read.
public final class Signals implements AutoCloseable {
  public static final int SIGHUP = 1;
  public static final int SIGINT = 2;
  public static final int SIGKILL = 9;
  public static final int SIGTERM = 15;

  private static final int SIGQUIT = 3;
  private static final long STOPPING =
      1 << (SIGHUP - 1) | 1 << (SIGINT - 1) | 1 << (SIGQUIT - 1) | 1 << (SIGTERM - 1);
  private static final int SFD_NONBLOCK = 0x800;
  private static final int SI_KERNEL = 0x80;
  private static final int SIGINFO_BYTES = 128;

  /// With `fromTerminal`, the whole foreground group got it, the command included.
  public record Received(int number, boolean fromTerminal) {
    public int exitStatus() {
      return 128 + number;
    }
  }

  private static final List<String> NAMES =
      List.of(
          "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
          "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG",
          "XCPU");

  private final int fd;

  public static String name(int number) {
    return number <= NAMES.size() ? "SIG" + NAMES.get(number - 1) : "signal " + number;
  }

  /// Reads `TERM`, `SIGTERM` or `15`.
  public static int parse(String text) {
    int number =
        text.matches("\\d{1,2}")
            ? Integer.parseInt(text)
            : NAMES.indexOf(text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "")) + 1;
    if (number < 1 || number > 64) {
      throw new BadInputException(
          "'" + text + "' is not a signal: give a name such as TERM, or its number");
    }
    return number;
  }

  public Signals() {
    try (Struct mask = new Struct(8)) {
      mask.bytes.putLong(0, STOPPING);
      fd =
          (int)
              Syscall.require(
                  Syscall.SIGNALFD4.call(
                      -1, mask.address, 8, SFD_NONBLOCK | Syscall.O_CLOEXEC, 0, 0),
                  "cannot watch for signals");
    }
  }

  public int fd() {
    return fd;
  }

  /// Returns the next signal, or null if none is pending.
  public @Nullable Received take() {
    try (Struct info = new Struct(SIGINFO_BYTES)) {
      if (Syscall.READ.call(fd, info.address, SIGINFO_BYTES) <= 0) {
        return null;
      }
      int number = info.bytes.getInt(0);
      return new Received(number, info.bytes.getInt(8) == SI_KERNEL && number != SIGHUP);
    }
  }

  @Override
  public void close() {
    Syscall.close(fd);
  }
}
