package dev.perfquet.recorder.watch;

import dev.perfquet.recorder.linux.Signals;
import java.util.concurrent.TimeUnit;

/// What the watchdog does about an overrun.
///
/// @param signal asks a process to stop
/// @param graceNs how long `KILL` lets the work go on after that
public record Policy(Action action, int signal, long graceNs) {
  public static final Policy REPORT_ONLY =
      new Policy(Action.REPORT, Signals.SIGTERM, TimeUnit.SECONDS.toNanos(2));

  public enum Action {
    REPORT,
    SIGNAL,
    KILL
  }

  public boolean signals() {
    return action != Action.REPORT;
  }
}
