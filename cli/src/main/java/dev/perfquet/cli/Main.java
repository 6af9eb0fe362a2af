package dev.perfquet.cli;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.store.Store;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/// The `perfquet` command.
@CommandLine.Command(
    name = "perfquet",
    synopsisSubcommandLabel = "COMMAND",
    description =
        "Records what a Linux program did into Parquet, and reports on contention, corruption and overruns.",
    footer = "%nStart with `perfquet demo`. `perfquet COMMAND --help` describes a command.")
public final class Main implements Callable<Integer> {
  private static final Map<String, Supplier<Action>> COMMANDS = new LinkedHashMap<>();

  static {
    COMMANDS.put("demo", DemoCommand::new);
    COMMANDS.put("doctor", DoctorCommand::new);
    COMMANDS.put("record", RecordCommand::new);
    COMMANDS.put("import", ImportCommand::new);
    COMMANDS.put("runs", RunsCommand::new);
    COMMANDS.put("report", ReportCommand::new);
    COMMANDS.put("export", ExportCommand::new);
    COMMANDS.put("compare", CompareCommand::new);
    COMMANDS.put("bench", BenchCommand::new);
    COMMANDS.put("trend", TrendCommand::new);
    COMMANDS.put("verify", VerifyCommand::new);
    COMMANDS.put("prune", PruneCommand::new);
  }

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  /// Returns the command with all of its subcommands.
  static CommandLine tree() {
    CommandLine root = new CommandLine(new Main());
    root.getCommandSpec().version("perfquet " + Store.version());
    COMMANDS.forEach((name, action) -> root.addSubcommand(name, action.get()));
    return root;
  }

  public static void main(String[] args) {
    System.exit(run(args));
  }

  static int run(String... args) {
    // The options that every command has may come before its name.
    int at = 0;
    while (at < args.length && args[at].startsWith("-")) {
      at += Action.VALUED_OPTIONS.contains(args[at]) ? 2 : 1;
    }
    Supplier<Action> named = at < args.length ? COMMANDS.get(args[at]) : null;
    if (named == null) {
      return execute(tree(), args, ExitStatus.ORDINARY);
    }
    // Only the chosen command's options are inspected, as that is much of the start-up time.
    Action action = named.get();
    List<String> rest = new ArrayList<>(List.of(args));
    rest.remove(at);
    return execute(
        new CommandLine(action).setCommandName("perfquet " + args[at]),
        rest.toArray(String[]::new),
        action.failures());
  }

  private static int execute(CommandLine command, String[] args, ExitStatus.Failures failures) {
    command
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOverwrittenOptionsAllowed(true)
        .setUsageHelpWidth(100)
        .setStopAtPositional(command.getCommand() instanceof RecordCommand);
    try {
      // picocli has one separator for both jobs: `--store=DIR` is accepted, and help shows a space.
      CommandLine.ParseResult parsed = command.setSeparator("=").parseArgs(args);
      if (command.isUsageHelpRequested()) {
        command.setSeparator(" ");
      }
      if (CommandLine.printHelpIfRequested(parsed)) {
        return ExitStatus.FINE;
      }
      if (command.getCommand() instanceof Action action) {
        action.configure(command, COMMANDS);
      }
      return command.<Callable<Integer>>getCommand().call();
    } catch (CommandLine.ParameterException e) {
      Console.say(
          e.getCause() instanceof BadInputException cause
              ? String.valueOf(cause.getMessage())
              : e.getMessage() + suggestion(e) + " See `" + command.getCommandName() + " --help`.");
      return failures.badInput();
    } catch (Throwable e) {
      return ExitStatus.report(e, failures);
    }
  }

  private static String suggestion(CommandLine.ParameterException e) {
    return e instanceof CommandLine.UnmatchedArgumentException unknown
            && !unknown.getSuggestions().isEmpty()
        ? ". Did you mean " + unknown.getSuggestions().getFirst() + "?"
        : ".";
  }

  @Override
  public Integer call() {
    throw new BadInputException(
        "name a command: "
            + String.join(", ", COMMANDS.keySet())
            + ". `perfquet --help` describes them");
  }
}
