package dev.perfquet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.recorder.launch.StatusException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;

/// The exit statuses, and how a failure becomes one. A crash never looks like a finding.
final class ExitStatus {
  static final int FINE = 0;
  static final int FOUND = 1;

  record Failures(int badInput, int ownFault) {}

  static final Failures ORDINARY = new Failures(2, 4);

  /// As timeout(1) does, `record` keeps clear of the statuses that its command is likely to have.
  static final Failures RECORDING = new Failures(125, 125);

  private ExitStatus() {}

  /// Tells the user of a failure, and returns its status.
  static int report(Throwable failure, Failures failures) {
    if (System.getenv("PERFQUET_DEBUG") != null) {
      failure.printStackTrace(new PrintWriter(System.err, true, UTF_8));
    }
    Console.say(
        switch (failure) {
          case PerfquetException known -> String.valueOf(known.getMessage());
          case UncheckedIOException io when io.getCause() != null ->
              PerfquetException.explain(io.getCause());
          case OutOfMemoryError _ -> "out of memory. Give it more with PERFQUET_JAVA_OPTS=-Xmx4g";
          default ->
              "internal error: "
                  + failure
                  + ". Set PERFQUET_DEBUG=1 for the details, and please report it";
        });
    return failure instanceof StatusException cannot
        ? cannot.exitStatus()
        : failure instanceof BadInputException ? failures.badInput() : failures.ownFault();
  }
}
