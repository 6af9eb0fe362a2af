package dev.perfquet.analyzer.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TrendTest {
  private final Random random = new Random(5);

  /// Takes a length and a level in seconds for each stretch. The noise is 1%.
  private List<Measured> nights(double... stretches) {
    List<Measured> runs = new ArrayList<>();
    for (int i = 0; i < stretches.length; i += 2) {
      for (int night = 0; night < stretches[i]; night++) {
        runs.add(
            Made.run(
                Map.of("wall_ns", stretches[i + 1] * 1e9 * (1 + 0.01 * random.nextGaussian()))));
      }
    }
    return runs;
  }

  private static Series series(List<Measured> runs) {
    return Trend.judge(runs, Made.DEFAULTS).series().getFirst();
  }

  private List<Integer> changes(double... stretches) {
    return series(nights(stretches)).changes().stream().map(Series.Change::index).toList();
  }

  @Test
  void itFindsStepsAndNotBlips() {
    assertThat(changes(14, 1, 6, 1.09)).containsExactly(14);
    assertThat(changes(10, 1, 10, 1.1, 10, 1)).containsExactly(10, 20);
    assertThat(changes(1, 1.5, 20, 1, 2, 3, 20, 1)).isEmpty();
    assertThat(changes(300, 1, 300, 1.01)).isEmpty();
    assertThat(changes(3_000, 1, 12, 1.2, 4_000, 1, 2_988, 0.9))
        .containsExactly(3_000, 3_012, 7_012);
  }

  @Test
  void aRunWithNoDateIsJudgedInTheOrderOfAdding() {
    List<Measured> runs = nights(30, 1, 1, 1.2);
    runs.getLast().info().set(Runs.START_UNIX_NS, null);
    assertThat(Trend.judge(runs, Made.DEFAULTS).verdict()).isEqualTo(Verdict.REGRESSION);

    runs.forEach(run -> run.info().set(Runs.START_UNIX_NS, null));
    runs.addAll(nights(1, 1));
    runs.getLast().info().set(Runs.NAME, "dated").set(Runs.START_UNIX_NS, TimeUnit.DAYS.toNanos(9));
    assertThat(Trend.judge(runs, Made.DEFAULTS).verdict()).isEqualTo(Verdict.REGRESSION);
  }

  @Test
  void aNewLevelFailsUntilItHasAHistoryOfItsOwn() {
    assertThat(
            IntStream.rangeClosed(0, 7)
                .mapToObj(
                    after -> series(nights(30, 1, after, 1.2)).verdict() == Verdict.REGRESSION))
        .containsExactly(false, true, true, true, true, true, false, false);
    assertThat(series(nights(30, 1, 1, 0.8)).verdict()).isEqualTo(Verdict.IMPROVEMENT);
    assertThat(series(nights(4, 1, 1, 2)).verdict()).isEqualTo(Verdict.INCONCLUSIVE);
  }

  @Test
  void aWildRunDoesNotHideTheNextRegression() {
    assertThat(series(nights(10, 1, 1, 5, 10, 1, 1, 1.1)).verdict()).isEqualTo(Verdict.REGRESSION);
  }

  @Test
  void aFailedRunIsUntrustedAndThenForgotten() {
    List<Measured> runs = nights(10, 1, 1, 0.1, 1, 1);
    runs.get(10).info().set(Runs.EXIT_CODE, 1);
    assertThat(series(runs.subList(0, 11)).verdict()).isEqualTo(Verdict.UNTRUSTED);
    assertThat(series(runs).points()).hasSize(11);
    assertThat(series(runs).verdict()).isEqualTo(Verdict.UNCHANGED);
  }

  @Test
  void hostsAndArgumentsAreKeptApartAndAnEndedSeriesDecidesNothing() {
    List<Measured> runs = nights(10, 1, 1, 2, 10, 3, 10, 5);
    for (int i = 11; i < runs.size(); i++) {
      runs.get(i)
          .info()
          .set(Runs.CPU_MODEL, "other")
          .set(Runs.PROGRAM, "job")
          .set(Runs.ARGS_DIGEST, i < 21 ? "aaaa" : "bbbb")
          .set(Runs.START_UNIX_NS, TimeUnit.DAYS.toNanos(2) + i);
    }
    Trend trend = Trend.judge(runs, Made.DEFAULTS);
    assertThat(trend.series())
        .extracting(Series::workload, Series::current)
        .containsExactly(tuple("job", false), tuple("job #aaaa", true), tuple("job #bbbb", true));
    assertThat(trend.verdict()).isEqualTo(Verdict.UNCHANGED);
  }

  @Test
  void numberedFilesAreOneSeriesOnlyIfImported() {
    List<Measured> runs = nights(8, 1);
    runs.forEach(run -> run.info().set(Runs.NAME, run.runId()));
    assertThat(Trend.judge(runs, Made.DEFAULTS).series())
        .extracting(Series::workload)
        .containsExactly("run*");
    runs.forEach(run -> run.info().set(Runs.SOURCE, "record").set(Runs.TARGET, "command"));
    assertThat(Trend.judge(runs, Made.DEFAULTS).series()).hasSize(8);
  }

  @Test
  void theMoodOfABuildIsNoChange() {
    Series series =
        series(
            IntStream.range(0, 12)
                .boxed()
                .flatMap(build -> Made.inBuild(build, nights(10, 1 + 0.04 * (build % 2))).stream())
                .toList());
    assertThat(series.points()).hasSize(12);
    assertThat(series.changes()).isEmpty();
  }
}
