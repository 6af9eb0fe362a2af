package dev.perfquet.analyzer.gate;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Glob;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// What the user asked of a gate: the metrics that decide, how far each may move, and budgets.
public final class Rules {
  private static final double DEFAULT_TOLERANCE = 0.02;
  private static final Pattern CHOICE =
      Pattern.compile("(!?)(.*?)(?:=(higher|lower))?", Pattern.DOTALL);

  private record Choice(Glob metrics, boolean excluded, Rule.@Nullable Worse worse) {}

  /// `GLOB=VALUE`. The value's unit depends on the metric, so it is read later.
  record Setting(Glob metrics, String value) {}

  private final List<Choice> choices = new ArrayList<>();
  private final List<Setting> tolerances;
  private final List<Setting> floors;
  final List<Setting> budgets;

  /// Takes the values of `--metric`, `--tolerance`, `--floor` and `--budget`. Of two that match a
  /// metric, the later holds.
  public Rules(
      List<String> metrics, List<String> tolerances, List<String> floors, List<String> budgets) {
    for (String text : metrics) {
      Matcher choice = CHOICE.matcher(text);
      if (choice.matches()) {
        choices.add(
            new Choice(
                new Glob(choice.group(2)),
                !choice.group(1).isEmpty(),
                choice.group(3) == null
                    ? null
                    : Rule.Worse.valueOf(choice.group(3).toUpperCase(Locale.ROOT))));
      }
    }
    this.tolerances =
        tolerances.stream()
            .map(text -> setting(text.contains("=") ? text : "*=" + text, "wall_ns=5%"))
            .toList();
    this.tolerances.forEach(setting -> share(setting.value));
    this.floors = floors.stream().map(text -> amount(setting(text, "wall_ns=2ms"))).toList();
    this.budgets =
        budgets.stream().map(text -> amount(setting(text, "region.parse.p99_ns=5ms"))).toList();
  }

  private static Setting setting(String text, String example) {
    int equals = text.lastIndexOf('=');
    if (equals < 1) {
      throw new BadInputException("'" + text + "' is not METRIC=VALUE: write it as in " + example);
    }
    return new Setting(
        new Glob(text.substring(0, equals).strip()), text.substring(equals + 1).strip());
  }

  /// Refuses a bad value at once, where the glob tells the unit.
  private static Setting amount(Setting setting) {
    String pattern = setting.metrics.pattern();
    if (Unit.of(pattern) != Unit.COUNT) {
      Unit.of(pattern).parse(setting.value, pattern);
    }
    return setting;
  }

  private static double share(String text) {
    if (!text.matches("0|(\\d{1,6}\\.?\\d*|\\.\\d+) *%")) {
      throw new BadInputException(
          "the tolerance '"
              + text
              + "' is not a percentage: write it with its sign, as in 5% or 0.5%");
    }
    return Double.parseDouble(text.replace("%", "")) / 100;
  }

  Rule of(String metric) {
    Rule.Worse worse = Rule.worse(metric);
    for (Choice choice : choices) {
      worse = choice.worse != null && choice.metrics.matches(metric) ? choice.worse : worse;
    }
    return new Rule(
        worse,
        last(tolerances, metric) instanceof String text ? share(text) : DEFAULT_TOLERANCE,
        last(floors, metric) instanceof String text
            ? Unit.of(metric).parse(text, metric)
            : Rule.floor(metric));
  }

  private static @Nullable String last(List<Setting> settings, String metric) {
    return settings.reversed().stream()
        .filter(setting -> setting.metrics.matches(metric))
        .map(Setting::value)
        .findFirst()
        .orElse(null);
  }

  /// Returns the globs of `--metric` that choose metrics, as opposed to leaving them out.
  List<Glob> chosen() {
    return choices.stream().filter(choice -> !choice.excluded).map(Choice::metrics).toList();
  }

  /// Returns whether a metric could be gated in some run.
  boolean mayGate(String metric) {
    return chosen().isEmpty()
        ? !Rule.perName(metric)
        : chosen().stream().anyMatch(glob -> glob.matches(metric));
  }

  /// Returns the fewest runs a side with which these rules can fail, before any metric is known.
  public int fewestRuns() {
    if (hasBudgets() && chosen().isEmpty()) {
      return 1;
    }
    // A command has all the usual metrics but the GPU's.
    return RankTest.runsToReach(
        Gate.ALPHA / (chosen().isEmpty() ? Measured.USUAL.size() - 1 : chosen().size()));
  }

  public boolean hasBudgets() {
    return !budgets.isEmpty();
  }

  /// Returns the metrics that decide, for runs like `sample` that have `known` between them.
  List<String> gated(Collection<String> known, Measured sample) {
    Set<String> gated = new LinkedHashSet<>(chosen().isEmpty() ? sample.usual(known) : List.of());
    for (Choice choice : choices) {
      List<String> matched = known.stream().filter(choice.metrics::matches).toList();
      if (choice.excluded) {
        matched.forEach(gated::remove);
      } else {
        matched.stream()
            .filter(metric -> of(metric).worse() != Rule.Worse.NEITHER)
            .forEach(gated::add);
      }
    }
    return List.copyOf(gated);
  }

  /// Refuses a `--metric` that would gate nothing, as a typing error must not look like a pass.
  void check(Collection<String> known) {
    for (Glob glob : chosen()) {
      if (matching(glob, known).stream()
          .allMatch(metric -> of(metric).worse() == Rule.Worse.NEITHER)) {
        throw new BadInputException(
            "'"
                + glob.pattern()
                + "' is only context, with no worse direction. To gate it, say which is worse: --metric '"
                + glob.pattern()
                + "=higher' or =lower");
      }
    }
  }

  static List<String> matching(Glob glob, Collection<String> known) {
    List<String> matched = known.stream().filter(glob::matches).toList();
    if (matched.isEmpty()) {
      throw new BadInputException(
          "no metric of these runs matches '"
              + glob.pattern()
              + "'."
              + Spelling.hint(glob.pattern(), known)
              + " `perfquet report --format json` lists a run's metrics");
    }
    return matched;
  }
}
