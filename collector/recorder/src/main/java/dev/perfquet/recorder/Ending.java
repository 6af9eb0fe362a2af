package dev.perfquet.recorder;

import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.linux.Pidfd;
import dev.perfquet.recorder.linux.Poller;
import dev.perfquet.recorder.linux.Signals;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Decides when a run ends: at its command's or processes' exit, at its duration, or on a signal.
///
/// A signal is passed on to the command, and the run goes on for a moment to record it shutting
/// down.
final class Ending implements AutoCloseable {
  private static final long GRACE_NS = TimeUnit.SECONDS.toNanos(2);
  private static final int SIGNALS = 0;
  private static final int COMMAND = 1;
  private static final int FIRST_PROCESS = 2;

  private final Signals signals;
  private final @Nullable Command command;
  private final List<Pidfd> processes = new ArrayList<>();
  private final Poller poller;
  private int processesAlive;
  private long stopAtNs = Long.MAX_VALUE;
  private Signals.@Nullable Received signal;
  private boolean targetEnded;

  Ending(Signals signals, @Nullable Command command, List<Integer> pids) {
    this.signals = signals;
    this.command = command;
    poller = new Poller(FIRST_PROCESS + pids.size());
    poller.watch(SIGNALS, signals.fd());
    for (int pid : pids) {
      processes.add(Pidfd.open(pid));
      poller.watch(FIRST_PROCESS + processesAlive++, processes.getLast().fd());
    }
  }

  /// Takes a signal that came before the run began, and returns its exit status, or 0 if none did.
  int earlySignal() {
    return signals.take() instanceof Signals.Received early ? early.exitStatus() : 0;
  }

  boolean signalPending() {
    poller.await(0);
    return poller.ready(SIGNALS);
  }

  /// Starts watching, once any command is released.
  void start(long startNs, @Nullable Long durationNs) {
    if (durationNs != null) {
      stopAtNs = startNs + durationNs;
    }
    if (command != null) {
      poller.watch(COMMAND, command.exitFd());
    }
  }

  /// Waits until `untilNs` at the latest, and returns whether the run is over.
  boolean await(long untilNs) {
    poller.await(Math.min(untilNs, stopAtNs) - System.nanoTime());
    if (poller.ready(SIGNALS) && signals.take() instanceof Signals.Received received) {
      stopAtNs =
          Math.min(
              stopAtNs, System.nanoTime() + (command == null || signal != null ? 0 : GRACE_NS));
      signal = received;
      if (command != null && !received.fromTerminal()) {
        // A shell starts background jobs with SIGINT ignored.
        command
            .process()
            .signal(
                command.process().ignores(received.number()) ? Signals.SIGTERM : received.number());
      }
    }
    if (command != null && poller.ready(COMMAND)) {
      command.await();
      targetEnded = true;
    }
    for (int slot = FIRST_PROCESS; slot < FIRST_PROCESS + processes.size(); slot++) {
      if (poller.ready(slot)) {
        poller.watch(slot, -1);
        targetEnded |= --processesAlive == 0;
      }
    }
    return targetEnded || System.nanoTime() >= stopAtNs;
  }

  Signals.@Nullable Received signal() {
    return signal;
  }

  /// Waits for a command that outlived its run, and returns the status that `record` should have.
  int exitStatus(Consumer<String> notices) {
    if (command == null) {
      return 0;
    }
    while (command.exit() == null) {
      if (signal != null && !signal.fromTerminal() && System.nanoTime() >= stopAtNs) {
        notices.accept(
            "the command did not stop, and is still running as process " + command.process().pid());
        return signal.exitStatus();
      }
      stopAtNs = signal != null && !signal.fromTerminal() ? stopAtNs : Long.MAX_VALUE;
      signal = signal != null && signal.fromTerminal() ? null : signal;
      await(System.nanoTime() + GRACE_NS);
    }
    return command.await().status();
  }

  @Override
  public void close() {
    poller.close();
    processes.forEach(Pidfd::close);
  }
}
