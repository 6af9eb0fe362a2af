package dev.perfquet.analyzer;

import static dev.perfquet.analyzer.Planted.MS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.perfquet.analyzer.evidence.Profile;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Modules;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Stacks;
import dev.perfquet.formats.table.Switches;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChecksTest {
  @TempDir Path folder;
  private Planted run;

  @BeforeEach
  void plant() {
    run = new Planted(folder);
  }

  private Finding only(CheckKind kind, String... deadlines) {
    List<Finding> findings = Planted.findings(run.report(deadlines), kind);
    assertThat(findings).hasSize(1);
    return findings.getFirst();
  }

  @Test
  void tablesLargeEnoughForThreadsOfTheirOwnGiveTheSameTotals() {
    run.samples(70_000, "parse", 10, null)
        .samples(80_000, "emit", 10, null)
        .thread(1, "a")
        .thread(2, "b");
    for (int turn = 0; turn < 100_000; turn++) {
      long ns = turn * 10_000L;
      run.switched(ns, 0, 1 + turn % 2, Switches.IN)
          .switched(ns + 10_000, 0, 1 + turn % 2, Switches.PREEMPTED);
    }
    RunReport report = run.report();
    assertThat(report.metrics().get(Finding.CPU_WAIT)).isEqualTo(1000 * MS - 10_000);
    assertThat(report.summary().profile().getFirst().hottest())
        .extracting(Profile.Spot::symbol, Profile.Spot::samples)
        .containsExactly(tuple("emit", 80_000L), tuple("parse", 70_000L));
  }

  @ParameterizedTest
  @CsvSource({"/jdk/lib/server/libjvm.so, 1", "/usr/lib/libc.so.6, 0"})
  void aJvmsLocksAreSaidToBeLeftOut(String module, int findings) {
    run.info.set(Runs.SETTINGS, Map.of(Runs.HAS_LOCKS, "true"));
    run.add(new Row(Modules.TABLE).set(Modules.MODULE, module));
    assertThat(Planted.findings(run.report(), CheckKind.LOCK_WAIT)).hasSize(findings);
  }

  @ParameterizedTest
  @CsvSource({"record, The recorder died", "perf-stat, The imported file was cut short"})
  void anInterruptedRunSaysWhatEndedIt(String source, String cause) {
    run.info.set(Runs.SOURCE, source).set(Runs.STATUS, Runs.INTERRUPTED);
    assertThat(only(CheckKind.RUN_INTERRUPTED).message()).startsWith(cause);
  }

  private void stack(long id, boolean truncated) {
    run.add(new Row(Stacks.TABLE).set(Stacks.STACK_ID, id).set(Stacks.TRUNCATED, truncated));
  }

  @Test
  void aHealthyRunHasNoFindingAndPassesEveryCheckThatItCanAnswer() {
    run.command(1000 * MS, 990 * MS)
        .counted("cycles", 3e9)
        .counted("instructions", 6e9)
        .counted("branch-misses", 1e6)
        .samples(1000, "main", 3_000_000, 0L)
        .thread(1, "job")
        .switched(0, 0, 1, Switches.IN)
        .switched(500 * MS, 0, 1, Switches.PREEMPTED)
        .switched(501 * MS, 1, 1, Switches.IN);
    stack(0, false);
    RunReport report = run.report("2s");
    assertThat(report.findings()).isEmpty();
    assertThat(report.notChecked())
        .extracting(RunReport.NotChecked::kind)
        .doesNotContain(
            CheckKind.CPU_WAIT,
            CheckKind.PMU_SHARED,
            CheckKind.COUNTER_DEAD,
            CheckKind.STACKS_TRUNCATED,
            CheckKind.DEADLINE);
    assertThat(report.trust()).isEqualTo(RunReport.Trust.TRUSTED);
    assertThat(report.metrics())
        .containsEntry("ipc", 2.0)
        .containsEntry("cpu_wait_ns", MS)
        .containsEntry("samples.cycles", 1000L);
  }

  @Test
  void aRecordingOfTheWholeHostIsNotAdvisedToRecordIt() {
    run.command(1000 * MS, 100 * MS)
        .thread(1, "job")
        .switched(0, 0, 1, Switches.IN)
        .switched(100 * MS, 0, 1, Switches.PREEMPTED)
        .info
        .set(Runs.TARGET, "system");
    assertThat(Planted.findings(run.report(), CheckKind.CPU_WAIT))
        .singleElement()
        .matches(wait -> wait.advice().contains("cgroup quota"));
  }

  @Test
  void aWokenThreadWaitsOnlyIfItsSwitchesAreSeen() {
    run.command(1000 * MS, 990 * MS)
        .thread(1, "job")
        .thread(2, "hidden")
        .thread(3, "starved")
        .switched(0, 0, 1, Switches.IN)
        .switched(100 * MS, 0, 2, Switches.WOKEN)
        .switched(200 * MS, 0, 3, Switches.WOKEN)
        .switched(900 * MS, 0, 1, Switches.BLOCKED)
        .switched(900 * MS, 0, 3, Switches.IN);
    RunReport report = run.report();
    assertThat(report.metrics()).containsEntry("cpu_wait_ns", 700 * MS);
    assertThat(Planted.findings(report, CheckKind.CPU_WAIT))
        .singleElement()
        .matches(wait -> wait.subject().startsWith("starved"));
  }

  @Test
  void aCheckWithoutItsInputIsNotChecked() {
    run.info.set(Runs.SETTINGS, Map.of());
    assertThat(run.report().notChecked())
        .extracting(RunReport.NotChecked::kind)
        .contains(
            CheckKind.CPU_WAIT,
            CheckKind.PMU_SHARED,
            CheckKind.COUNTER_DEAD,
            CheckKind.COUNTER_ESTIMATED,
            CheckKind.COUNTER_IMPLAUSIBLE,
            CheckKind.STACKS_TRUNCATED,
            CheckKind.DEADLINE,
            CheckKind.SAMPLING_THROTTLED);
    assertThat(run.report().metrics()).doesNotContainKey("cpu_wait_ns");
  }

  @Test
  void aWaitIsChargedToWhoeverHeldTheCpu() {
    run.thread(1, "victim")
        .thread(2, "hog")
        .switched(0, 0, 1, Switches.IN)
        .switched(100 * MS, 0, 1, Switches.PREEMPTED)
        .switched(100 * MS, 0, 2, Switches.IN)
        .switched(400 * MS, 0, 2, Switches.BLOCKED)
        .switched(500 * MS, 1, 1, Switches.IN)
        .switched(600 * MS, 1, 1, Switches.BLOCKED);
    Finding wait = only(CheckKind.CPU_WAIT);
    assertThat(wait)
        .extracting(Finding::severity, Finding::subject, Finding::culprit)
        .containsExactly(Severity.WARNING, "victim (pid 1)", "hog (pid 2)");
    assertThat(wait.values())
        .containsEntry("wait_ns", 400 * MS)
        .containsEntry("culprit_ns", 300 * MS)
        .containsEntry("run_ns", 200 * MS);
  }

  @Test
  void noWaitIsInventedAcrossLostRecords() {
    run.switched(0, 0, 1, Switches.IN)
        .switched(100 * MS, 0, 1, Switches.PREEMPTED)
        .switched(900 * MS, 0, 1, Switches.IN)
        .add(
            Incidents.row(100 * MS, "switches", Incidents.LOST, "full")
                .set(Incidents.DURATION_NS, 700 * MS)
                .set(Incidents.COUNT, 2));
    assertThat(Planted.findings(run.report(), CheckKind.CPU_WAIT)).isEmpty();
    assertThat(only(CheckKind.RECORDS_LOST).values()).containsEntry("count", 2L);
    assertThat(run.report().tainted("cpu_wait_ns")).isTrue();
    assertThat(run.report().tainted("wall_ns")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "perf-data,0,,true",
    "perf-data,1000,0,true",
    "perf-data,0,40,false",
    "perf-data,500,0,false",
    "record,0,,false"
  })
  void aLossPastEitherEndOfImportedRecordsLeavesTheirLengthInDoubt(
      String source, long atMs, Long forMs, boolean doubted) {
    run.info.set(Runs.SOURCE, source);
    run.add(
        Incidents.row(atMs * MS, Incidents.RING, Incidents.LOST, "overwritten")
            .set(Incidents.DURATION_NS, forMs == null ? null : forMs * MS));
    assertThat(run.report().tainted("wall_ns")).isEqualTo(doubted);
    assertThat(run.report().tainted("samples.cycles")).isTrue();
  }

  @Test
  void multiplexedCountersAreEstimatesThatKeepTheirValue() {
    run.counter("cycles", 3e9, 500 * MS, Counters.ESTIMATED).counted("instructions", 3e9);
    assertThat(only(CheckKind.PMU_SHARED).values()).containsEntry("running_share", 0.5);
    assertThat(run.report().taintedBy(only(CheckKind.COUNTER_ESTIMATED)))
        .containsExactly("counter.cycles", "ipc");
    assertThat(run.report().metrics()).containsEntry("counter.cycles", 3e9);
    assertThat(run.report().trust()).isEqualTo(RunReport.Trust.DEGRADED);
  }

  @Test
  void aCounterThatNeverRanIsNullAndNotZero() {
    run.counter("cache-misses", null, 0, Counters.NOT_COUNTED);
    assertThat(only(CheckKind.COUNTER_DEAD).severity()).isEqualTo(Severity.WARNING);
    assertThat(run.report().metrics()).containsEntry("counter.cache-misses", null);
  }

  @ParameterizedTest
  @CsvSource({
    "1e9,9e10,0,impossible beside",
    "5e10,5e10,0,50 GHz",
    "1e9,0,0,counted nothing",
    "3e9,3e9,26,its samples stand for"
  })
  void impossibleCountsAreCaught(double cycles, double instructions, int samples, String reason) {
    run.counted("cycles", cycles)
        .counted("instructions", instructions)
        .samples(samples, "main", 3_000_000, null);
    assertThat(only(CheckKind.COUNTER_IMPLAUSIBLE).message()).contains(reason);
    assertThat(run.report().tainted("ipc")).isTrue();
  }

  @Test
  void aFailedCalibrationLeavesNoValue() {
    run.counter("cycles", null, 1000 * MS, Counters.IMPLAUSIBLE)
        .add(Incidents.row(0, Incidents.RECORDER, Incidents.CALIBRATION_FAILED, ""));
    assertThat(only(CheckKind.COUNTER_IMPLAUSIBLE).message()).contains("calibration");
    assertThat(run.report().trust()).isEqualTo(RunReport.Trust.UNTRUSTED);
  }

  @Test
  void cutStacksAreCountedBySample() {
    run.samples(60, "a", 1, 0L).samples(40, "b", 1, 1L);
    stack(0, false);
    stack(1, true);
    assertThat(only(CheckKind.STACKS_TRUNCATED).values()).containsEntry("share", 0.4);
  }

  @Test
  void skippedSamplesAreAWarningOnlyWhenTheyAreMany() {
    run.samples(1000, "a", 1, null)
        .add(
            Incidents.row(0, "samples", Incidents.SKIPPED, "")
                .set(Incidents.SUBJECT, "cycles")
                .set(Incidents.COUNT, 1000));
    assertThat(only(CheckKind.SAMPLING_THROTTLED))
        .extracting(Finding::severity, finding -> finding.values().get("share"))
        .containsExactly(Severity.WARNING, 0.5);
    Planted calm =
        new Planted(folder)
            .samples(1000, "a", 1, null)
            .add(
                Incidents.row(0, "samples", Incidents.SKIPPED, "")
                    .set(Incidents.SUBJECT, "cycles")
                    .set(Incidents.COUNT, 3));
    assertThat(calm.report().findings()).isEmpty();
  }

  @Test
  void throttlingIsSummed() {
    for (int count : new int[] {3, 4}) {
      run.add(
          Incidents.row(0, "samples", Incidents.THROTTLED, "")
              .set(Incidents.SUBJECT, "cycles")
              .set(Incidents.COUNT, count));
    }
    assertThat(only(CheckKind.SAMPLING_THROTTLED).values()).containsEntry("count", 7L);
  }

  @Test
  void aMissedDeadlineNamesWhereTheTimeWent() {
    run.command(1000 * MS, 990 * MS).samples(9, "parse", 1, null).samples(1, "emit", 1, null);
    assertThat(only(CheckKind.DEADLINE, "900ms"))
        .extracting(Finding::culprit, finding -> finding.values().get("worst_ns"))
        .containsExactly("parse", 1000 * MS);
  }
}
