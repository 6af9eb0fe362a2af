package dev.perfquet.cli;

import dev.perfquet.analyzer.gate.Unit;
import dev.perfquet.analyzer.retention.Retention;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.store.Store;
import dev.perfquet.reports.Json;
import java.util.Set;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
    description = "Keep the store within an age and a size. Runs, metrics and findings stay.",
    footer = "%nExits 1 if a limit could not be met.")
final class PruneCommand extends Action {
  @Mixin Limits limits = new Limits();

  @Option(
      names = {"-n", "--dry-run"},
      order = 82,
      description = "List what would be pruned, and change nothing.")
  boolean dryRun;

  @Mixin Output output = new Output();

  @Override
  public Integer call() {
    Retention retention = limits.retention();
    if (retention == null) {
      throw new BadInputException(
          "nothing is pruned unless you ask: give --max-age or --max-size, here or in perfquet.toml");
    }
    output.format(Set.of(Output.Format.TEXT, Output.Format.JSON));
    Store store = dryRun && Store.exists(store()) ? Store.asItIs(store()) : Store.open(store());
    Retention.Outcome outcome = dryRun ? retention.plan(store) : retention.apply(store);
    output.write(
        () -> text(outcome),
        () ->
            Json.document()
                .put("dry_run", dryRun)
                .put(
                    "pruned",
                    outcome.pruned().stream()
                        .map(run -> new Json().put("run_id", run.runId()).put("bytes", run.bytes()))
                        .toList())
                .put("problems", outcome.problems())
                .render());
    outcome.problems().forEach(Console::say);
    return outcome.problems().isEmpty() ? ExitStatus.FINE : ExitStatus.FOUND;
  }

  private String text(Retention.Outcome outcome) {
    if (!dryRun) {
      return quiet ? "" : Limits.summary(outcome, "pruned") + "\n";
    }
    return outcome.pruned().stream()
            .map(run -> run.runId() + "  " + Unit.BYTES.format((double) run.bytes()) + "\n")
            .collect(Collectors.joining())
        + Limits.summary(outcome, "would prune")
        + "\n";
  }
}
