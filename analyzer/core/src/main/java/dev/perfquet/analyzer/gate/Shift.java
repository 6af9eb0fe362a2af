package dev.perfquet.analyzer.gate;

import java.util.Arrays;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.jspecify.annotations.Nullable;

/// The evidence on how one metric moved between two sets of runs.
final class Shift {
  private static final NormalDistribution NORMAL = NormalDistribution.of(0, 1);

  /// The one-sided level at which a regression is ruled out, to match the 95% interval.
  private static final double RULED_OUT = 0.025;

  private static final double POWER = 0.8;

  final RankTest.Ratio ratio;
  final Jobs.@Nullable Mood mood;

  /// The p-values for a rise and a fall beyond the tolerance, and the least that these runs could
  /// give.
  final double rose;

  final double fell;
  final double least;

  /// The spread between runs of the noisier side, as a share of its median.
  final double noise;

  private final Rule rule;
  private final int runs;
  private final double limit;
  private final boolean settled;

  /// Both arrays are sorted.
  Shift(RankTest test, double[] baseline, double[] candidate, Rule rule, Jobs.@Nullable Mood mood) {
    this.rule = rule;
    this.mood = mood;
    runs = Math.min(baseline.length, candidate.length);
    double[] upper = Arrays.stream(baseline).map(rule::above).toArray();
    double[] lower = Arrays.stream(baseline).map(rule::below).toArray();
    RankTest.Ratio ranked = test.ratio(baseline, candidate);
    double log = Math.log(ranked.estimate());
    double before = Robust.middle(baseline);
    limit = Math.log(rule.above(before) / before);
    rose = Math.max(test.above(candidate, upper), byMood(log - limit));
    fell = Math.max(test.above(lower, candidate), byMood(-log - limit));
    least = test.atMost(0);
    // With no tolerance and no floor, identical values tie with the bound, and are still no change.
    boolean identical =
        Math.min(baseline[0], candidate[0])
            == Math.max(baseline[baseline.length - 1], candidate[candidate.length - 1]);
    double worseRuledOut =
        rule.worse() == Rule.Worse.LOWER
            ? Math.max(test.above(candidate, lower), byMood(log + limit))
            : Math.max(test.above(upper, candidate), byMood(limit - log));
    settled =
        RankTest.meets(
                identical ? least : worseRuledOut, Math.max(RULED_OUT, Math.min(Gate.ALPHA, least)))
            && (!rule.differs(before, before * ranked.estimate()) || !Double.isFinite(log));
    double widening =
        mood == null
            ? 1
            : Math.exp(mood.error() * mood.distribution().inverseSurvivalProbability(RULED_OUT));
    ratio =
        new RankTest.Ratio(
            ranked.estimate(),
            Math.min(ranked.low(), ranked.estimate() / widening),
            Math.max(ranked.high(), ranked.estimate() * widening));
    noise = Math.max(spread(baseline), spread(candidate));
  }

  private double byMood(double shift) {
    return mood == null ? 0 : mood.chance(shift);
  }

  private static double spread(double[] sorted) {
    double deviation = Robust.deviation(sorted);
    return deviation == 0 ? 0 : deviation / Robust.middle(sorted);
  }

  /// Returns the verdict, given whether a rise and a fall are significant.
  Verdict verdict(boolean hasRisen, boolean hasFallen) {
    return hasRisen || hasFallen
        ? rule.ofChange(hasRisen)
        : settled ? Verdict.UNCHANGED : Verdict.INCONCLUSIVE;
  }

  /// Returns about how many runs a side would settle it at `level`, if the estimate is right, or
  /// null if no practical number would.
  @Nullable Integer runsToSettle(double level) {
    double log = Math.abs(Math.log(ratio.estimate()));
    double margin = Math.abs(log - limit);
    double z =
        NORMAL.inverseSurvivalProbability(log > limit ? level : RULED_OUT)
            + NORMAL.inverseCumulativeProbability(POWER);
    double error =
        Math.log(ratio.high() / ratio.low()) / (2 * NORMAL.inverseSurvivalProbability(RULED_OUT));
    double deviation = Double.isFinite(error) ? error * Math.sqrt(runs) : noise * Math.sqrt(2);
    double needed =
        Math.max(
            Math.max(runs + 1, RankTest.runsToReach(level)),
            Math.ceil(Math.pow(z * deviation / margin, 2)));
    return needed <= Sides.MOST_RUNS && (mood == null || margin > z * mood.error())
        ? Integer.valueOf((int) needed)
        : null;
  }
}
