package dev.perfquet.analyzer.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The expected figures are SciPy 1.18's, from the call that is named beside each.
class StatisticsTest {
  private static final double[] B = {
    101.2, 99.1, 100.4, 98.7, 103.9, 100.1, 99.6, 102.3, 100.9, 97.8
  };
  private static final double[] C = {104.1, 102.9, 106.3, 101.7, 105.2, 103.4, 108.8, 104.9, 100.6};

  @Test
  void theShiftedTestTheRatioAndItsIntervalAgreeWithScipy() {
    Comparison.Metric metric =
        Made.compare(
                Made.runs("x", B),
                Made.runs("x", C),
                new Rules(List.of("x"), List.of(), List.of("x=0"), List.of()))
            .metrics()
            .getFirst();
    // mannwhitneyu(c, b * 1.02, alternative="greater", method="exact")
    assertThat(metric.p()).isCloseTo(0.05637705947303471, within(1e-14));
    // exp(median(log(c)[:, None] - log(b)))
    assertThat(metric.ratio()).isCloseTo(1.0387228264057928, within(1e-14));
    // The ends of the range of s in which mannwhitneyu(c, b * s, method="exact") is above 0.05.
    assertThat(metric.low()).isCloseTo(1.015984015984016, within(1e-14));
    assertThat(metric.high()).isCloseTo(1.0587649402390429, within(1e-14));
  }

  /// mannwhitneyu(sin(arange(m)) + 0.2, cos(arange(n)), alternative="greater"), exact but for the
  /// last.
  @ParameterizedTest
  @CsvSource({
    "60, 80, 0.014040440428925336",
    "3, 400, 0.01434554792973863",
    "300, 200, 9.599048691292275e-05"
  })
  void largeAndLopsidedSamplesAgreeWithScipy(int m, int n, double p) {
    double[] high = IntStream.range(0, m).mapToDouble(i -> Math.sin(i) + 0.2).sorted().toArray();
    double[] low = IntStream.range(0, n).mapToDouble(Math::cos).sorted().toArray();
    assertThat(new RankTest(m, n).above(high, low)).isCloseTo(p, withinPercentage(1e-7));
  }

  @Test
  void moodAndThePredictionIntervalAgreeWithScipy() {
    List<Measured> history = Made.runs("x", 100, 102, 99, 103, 98, 101);
    history.forEach(run -> Made.inBuild(run.runId(), List.of(run)));
    // t.sf(0.05 / (std(log(v), ddof=1) * sqrt(2)), 5)
    assertThat(
            new Jobs(history.subList(0, 1), history.subList(1, 2), history).mood("x").chance(0.05))
        .isCloseTo(0.058013135828725776, within(1e-12));
    // median(v) + t.isf(0.005, 5) * std(v, ddof=1) * sqrt(1 + pi / 12)
    Trend trend =
        Trend.judge(
            Made.runs("x", 100, 102, 99, 103, 98, 101, 100),
            new Rules(List.of("x"), List.of(), List.of("x=0"), List.of()));
    assertThat(trend.series().getFirst().highest()).isCloseTo(108.97354426580596, within(1e-6));
  }

  @Test
  void holmStepsDownAndNeverDecreases() {
    assertThat(RankTest.holm(new double[] {0.04, 0.01, 0.03, 0.005}))
        .containsExactly(new double[] {0.06, 0.03, 0.06, 0.02}, within(1e-15));
  }

  @Test
  void theFastEnergyStatisticEqualsItsDefinition() {
    double[] x = new Random(1).ints(40, 0, 12).asDoubleStream().toArray();
    double[] scores = new double[x.length];
    Arrays.fill(scores, Double.NEGATIVE_INFINITY);
    for (int a = 3; a <= x.length - 3; a++) {
      double b = x.length - a;
      double energy = 0;
      for (int i = 0; i < x.length; i++) {
        for (int j = 0; j < i; j++) {
          energy +=
              Math.abs(x[i] - x[j]) * 2 / (i < a ? -a * (a - 1.0) : j >= a ? -b * (b - 1) : a * b);
        }
      }
      scores[a] = energy * a * b / x.length;
    }
    Energy.Split best = new Energy(x).best();
    assertThat(best.score())
        .isCloseTo(Arrays.stream(scores).max().orElseThrow(), within(1e-9))
        .isCloseTo(scores[best.at()], within(1e-9));
  }
}
