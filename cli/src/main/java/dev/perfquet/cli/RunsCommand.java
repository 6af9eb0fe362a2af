package dev.perfquet.cli;

import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.table.Row;
import dev.perfquet.reports.RunList;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(description = "List runs, oldest first.")
final class RunsCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Output output = new Output();

  @Override
  public Integer call() {
    Map<String, Row> runs = RunSelector.describe(selection.selector().select(store()));
    output.write(() -> RunList.text(runs), () -> RunList.json(runs));
    return ExitStatus.FINE;
  }
}
