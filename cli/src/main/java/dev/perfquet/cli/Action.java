package dev.perfquet.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/// A command, with the options that all commands have.
@CommandLine.Command(sortOptions = false, abbreviateSynopsis = true, separator = " ")
abstract class Action implements Callable<Integer> {
  static final Set<String> VALUED_OPTIONS = Set.of("--store", "--config");

  @Option(
      names = "--store",
      paramLabel = "DIR",
      order = 100,
      description = "The store. Default: $$PERFQUET_STORE, or else ./perfquet-data.")
  @Nullable Path store;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      order = 100,
      description = "Defaults for any option. Default: ./perfquet.toml, if it exists.")
  @Nullable Path config;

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
    return store != null
        ? store
        : Path.of(storeVariable().isEmpty() ? "perfquet-data" : storeVariable());
  }

  private static String storeVariable() {
    return Objects.requireNonNullElse(System.getenv("PERFQUET_STORE"), "");
  }

  /// Parses the arguments again after those that the configuration adds, if there is one.
  void configure(CommandLine command, Map<String, Supplier<Action>> commands) {
    if (config == null && !Files.exists(Path.of(Config.USUAL))) {
      return;
    }
    CommandLine.ParseResult given = command.getParseResult();
    List<String> arguments =
        new Config(Objects.requireNonNullElse(config, Path.of(Config.USUAL)), commands)
            .arguments(
                command.getCommandName().replaceFirst(".* ", ""),
                command.getCommandSpec(),
                option ->
                    given.hasMatchedOption(option)
                        || (option.longestName().equals("--store") && !storeVariable().isEmpty()));
    arguments.addAll(given.originalArgs());
    command.parseArgs(arguments.toArray(String[]::new));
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
