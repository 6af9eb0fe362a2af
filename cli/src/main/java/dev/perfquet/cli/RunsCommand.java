package dev.perfquet.cli;

import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.reports.RunList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(description = "List runs, oldest first.")
final class RunsCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Output output = new Output();

  @Override
  public Integer call() {
    List<RunSelector.Choice> runs = selection.selector().select(store());
    output.write(
        () -> RunList.text(RunSelector.describe(runs, RunList.LISTED)),
        () -> RunList.json(RunSelector.describe(runs)));
    return ExitStatus.FINE;
  }
}
