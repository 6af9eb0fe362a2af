package dev.perfquet.cli;

import dev.perfquet.analyzer.gate.Compare;
import dev.perfquet.analyzer.gate.Rules;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.store.RunSelector;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
    description = "Judge one set of runs against another.",
    customSynopsis = {
      "perfquet compare [OPTIONS] BASELINE CANDIDATE",
      "       perfquet compare [OPTIONS] --budget GLOB=AMOUNT CANDIDATE"
    },
    footer =
        "%nBASELINE and CANDIDATE are each RUNS; --since and --last narrow each. Exits 1 on a regression, 2 if there are too few runs for that, and 3 if the data cannot be trusted.")
final class CompareCommand extends Action {
  @Mixin Selection selection = new Selection();
  @Mixin Gating gating = new Gating();
  @Mixin Gating.Limits limits = new Gating.Limits();

  @Override
  public Integer call() {
    Rules rules = gating.rules(limits.budgets);
    RunSelector both = selection.selector();
    List<String> sides = both.selectors();
    if (sides.size() != 2 && (sides.size() != 1 || !rules.hasBudgets())) {
      throw new BadInputException(
          "give a baseline and a candidate, as in `perfquet compare branch=main branch=fix`, or a candidate and a --budget");
    }
    return gating.conclude(
        "compare",
        Compare.of(
            sides.size() == 1 ? List.of() : runs(sides.getFirst(), both),
            runs(sides.getLast(), both),
            rules,
            limits.deadlines().stream().filter(deadline -> !deadline.wholeCommand()).toList()));
  }

  private List<RunSelector.Choice> runs(String side, RunSelector both) {
    List<RunSelector.Choice> runs =
        new RunSelector(List.of(side), both.sinceNs(), both.last()).select(store());
    if (runs.isEmpty()) {
      throw new BadInputException("no run of '" + side + "' is that recent");
    }
    return runs;
  }
}
