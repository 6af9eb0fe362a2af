package dev.perfquet.cli;

import dev.perfquet.analyzer.gate.Rules;
import dev.perfquet.analyzer.gate.Trend;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
    description = "Judge the newest run against its history, and find past changes.",
    footer =
        "%nExits 1 if the newest run of a series is a regression, and 3 if it cannot be trusted.")
final class TrendCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Gating gating = new Gating();

  @Override
  public Integer call() {
    Rules rules = gating.rules(List.of());
    return gating.conclude(Trend.of(selection.selector().select(store()), rules));
  }
}
