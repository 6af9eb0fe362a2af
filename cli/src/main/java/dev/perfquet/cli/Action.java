package dev.perfquet.cli;

import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/// A command, with the options that all commands have.
@CommandLine.Command(sortOptions = false, abbreviateSynopsis = true, separator = " ")
abstract class Action implements Callable<Integer> {
  static final Set<String> VALUED_OPTIONS = Set.of("--store");

  @Option(
      names = "--store",
      paramLabel = "DIR",
      order = 100,
      description = "The store. Default: $$PERFQUET_STORE, or else ./perfquet-data.")
  @Nullable Path store;

  @Option(
      names = {"-q", "--quiet"},
      order = 101,
      description = "Print no messages, only results and errors.")
  boolean quiet;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = 102,
      description = "Show this help.")
  boolean help;

  Path store() {
    String variable = System.getenv("PERFQUET_STORE");
    return store != null
        ? store
        : Path.of(variable == null || variable.isEmpty() ? "perfquet-data" : variable);
  }

  void say(String message) {
    if (!quiet) {
      Console.say(message);
    }
  }

  ExitStatus.Failures failures() {
    return ExitStatus.ORDINARY;
  }

  @Override
  public abstract Integer call();
}
