package dev.perfquet.cli;

import dev.perfquet.analyzer.gate.Compare;
import dev.perfquet.analyzer.gate.Rules;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.store.Labels;
import dev.perfquet.recorder.RecordOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Record two commands in turn, and judge the new against the old.",
    customSynopsis = "perfquet bench [OPTIONS] 'OLD COMMAND' 'NEW COMMAND'",
    footer = "%nExits 1 on a regression, and 3 if a command fails or the data cannot be trusted.")
final class BenchCommand extends Action {
  @Parameters(
      arity = "0..*",
      paramLabel = "COMMAND",
      description = "A command for /bin/sh, in quotes. Its input and output are /dev/null.")
  List<String> commands = new ArrayList<>();

  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "Timed runs of each command. Default: 10.")
  int runs = 10;

  @Option(
      names = "--warmup",
      paramLabel = "N",
      description = "Runs of each command before those, which are not kept. Default: 1.")
  int warmup = 1;

  @Option(
      names = "--counters",
      paramLabel = "EVENTS",
      description = "Events to count, in perf's syntax.")
  List<String> counted = new ArrayList<>();

  @Option(
      names = "--gpu",
      paramLabel = "on|off",
      description = "Trace CUDA, NVTX and OpenCL. Default: on.")
  RecordCommand.Switch gpu = RecordCommand.Switch.ON;

  @Mixin Gating gating = new Gating();
  @Mixin Gating.Limits limits = new Gating.Limits();
  @Mixin Naming naming = new Naming();

  @Override
  public Integer call() {
    if (commands.size() != 2 || commands.stream().anyMatch(String::isBlank)) {
      throw new BadInputException(
          "give two commands, each in quotes, as in `perfquet bench './old in.txt' './new in.txt'`");
    }
    Rules rules = gating.rules(limits.budgets);
    int fewest = rules.fewestRuns();
    if (runs < fewest || warmup < 0) {
      throw new BadInputException(
          warmup < 0
              ? "--warmup cannot be negative"
              : "with --runs "
                  + runs
                  + " the gate could never fail: it needs at least "
                  + fewest
                  + " runs a side");
    }
    Bench bench = new Bench(store(), commands, this::options, this::say);
    say(
        "timing each command "
            + runs
            + " times, as label "
            + Labels.BENCH
            + "="
            + bench.id
            + " in "
            + store());
    bench.run(warmup, runs);
    if (bench.stopped() instanceof Integer status) {
      return status;
    }
    return gating.conclude("bench", Compare.of(bench.runs(0), bench.runs(1), rules, List.of()));
  }

  private RecordOptions options() {
    RecordOptions options = new RecordOptions();
    options.name = Objects.requireNonNullElse(naming.name, Labels.BENCH_NAME);
    options.labels = naming.labels();
    options.counted = counted;
    options.gpu = gpu == RecordCommand.Switch.ON;
    options.deadlines = limits.deadlines();
    return options;
  }
}
