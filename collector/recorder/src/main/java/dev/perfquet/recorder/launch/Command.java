package dev.perfquet.recorder.launch;

import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.recorder.linux.Pidfd;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// A forked command. It does not exec until it is released, so events can be opened on it first.
public final class Command implements AutoCloseable {
  // struct started and struct ended in starter.c, in eight-byte words.
  private static final int STARTED_WORDS = 2;
  private static final int ENDED_WORDS = 20;

  /// How the command ended, with what getrusage says of it and of the children it waited for.
  public record Exit(
      int status,
      long wallNs,
      long userNs,
      long systemNs,
      long maxRssBytes,
      long minorFaults,
      long majorFaults,
      long voluntary,
      long involuntary) {
    public void describe(Row run) {
      run.set(Runs.EXIT_CODE, status)
          .set(Runs.WALL_NS, wallNs)
          .set(Runs.USER_NS, userNs)
          .set(Runs.SYSTEM_NS, systemNs)
          .set(Runs.MAX_RSS_BYTES, maxRssBytes)
          .set(Runs.MINOR_FAULTS, minorFaults)
          .set(Runs.MAJOR_FAULTS, majorFaults)
          .set(Runs.VOLUNTARY_SWITCHES, voluntary)
          .set(Runs.INVOLUNTARY_SWITCHES, involuntary);
    }
  }

  private final Starter starter;
  private final String program;
  private final Pidfd process;
  private boolean released;
  private volatile long startNs;
  private @Nullable Exit exit;

  Command(Starter starter, String program, int pid) {
    this.starter = starter;
    this.program = program;
    this.process = Pidfd.open(pid);
  }

  public Pidfd process() {
    return process;
  }

  /// Returns a descriptor that is readable once [#await] would not block.
  public int exitFd() {
    return starter.socket();
  }

  /// Lets the command exec.
  ///
  /// @throws StatusException if it cannot
  public void release() {
    long errno = decide(true);
    if (errno != 0) {
      await();
      throw StatusException.cannotRun(program, errno);
    }
  }

  private long decide(boolean go) {
    released = true;
    starter.send(new byte[] {(byte) (go ? 1 : 0)});
    long[] started = starter.receive(STARTED_WORDS);
    startNs = started[1];
    return started[0];
  }

  /// Returns how long it had been running at a time on the monotonic clock. Any thread may ask.
  public long elapsedAt(long clockNs) {
    return startNs == 0 ? 0 : clockNs - startNs;
  }

  /// Returns the exit if it has been awaited.
  public @Nullable Exit exit() {
    return exit;
  }

  public Exit await() {
    if (exit == null) {
      long[] ended = starter.receive(ENDED_WORDS);
      exit =
          new Exit(
              (int) ended[0],
              ended[1] - startNs,
              nanos(ended[2], ended[3]),
              nanos(ended[4], ended[5]),
              ended[6] * 1024,
              ended[10],
              ended[11],
              ended[18],
              ended[19]);
    }
    return exit;
  }

  private static long nanos(long seconds, long micros) {
    return TimeUnit.SECONDS.toNanos(seconds) + TimeUnit.MICROSECONDS.toNanos(micros);
  }

  /// Cancels a command that was never released. One that is running is left alone.
  @Override
  public void close() {
    try (process) {
      if (!released) {
        decide(false);
        await();
      }
    }
  }
}
