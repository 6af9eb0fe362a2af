package dev.perfquet.analyzer.retention;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.perfquet.analyzer.Analysis;
import dev.perfquet.analyzer.Analyzer;
import dev.perfquet.analyzer.Planted;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.SavedResults;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.Pruning;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.GpuDevices;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Switches;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
  private static final Retention EVERYTHING = new Retention(null, 0L);
  private static final long DAY_NS = TimeUnit.DAYS.toNanos(1);

  @TempDir Path root;

  private Store store() {
    return Store.open(root);
  }

  /// Adds a run that missed its deadline and has a dead counter.
  private RunReport plant() {
    Planted run =
        new Planted(root)
            .command(900 * Planted.MS, 800 * Planted.MS)
            .counted("cycles", 1e9)
            .counter("instructions", null, 0, Counters.NOT_COUNTED)
            .samples(100, "f", 10_000_000, null)
            .add(new Row(GpuDevices.TABLE).set(GpuDevices.DEVICE, 0).set(GpuDevices.NAME, "G"));
    run.info.set(Runs.DEADLINES, List.of("500ms")).set(Runs.START_UNIX_NS, DAY_NS);
    return run.report();
  }

  private RunReport report(String runId, String... deadlines) {
    try (StoredRun run = store().run(runId)) {
      return Analyzer.analyze(run, Stream.of(deadlines).map(Deadline::parse).toList());
    }
  }

  private List<Path> files(String part) throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(
              file -> Files.isRegularFile(file) && root.relativize(file).toString().contains(part))
          .sorted()
          .toList();
    }
  }

  private Path samples(String runId) {
    return root.resolve("samples/date=1970-01-02/" + runId + "-000000.parquet");
  }

  private static List<String> ids(Retention.Outcome outcome) {
    return outcome.pruned().stream().map(Pruning.Candidate::runId).toList();
  }

  @Test
  void aPrunedRunKeepsItsMetricsAndFindingsAndPassesNoCheck() throws IOException {
    RunReport before = plant();
    assertThat(EVERYTHING.apply(store()).problems()).isEmpty();

    assertThat(files(before.runId()))
        .extracting(file -> root.relativize(file).getName(0).toString())
        .containsOnly("_manifests", "runs", "metrics", "findings");
    assertThat(store().verify().damage()).isEmpty();
    RunReport after = report(before.runId());
    assertThat(after.metrics().keySet()).containsExactlyElementsOf(before.metrics().keySet());
    assertThat(after.metrics())
        .containsEntry("samples.cycles", 100L)
        .containsEntry("counter.instructions", null);
    assertThat(SavedResults.findings(after)).hasToString(SavedResults.findings(before).toString());
    assertThat(after.findings())
        .extracting(Finding::kind)
        .contains(CheckKind.DEADLINE, CheckKind.COUNTER_DEAD);
    assertThat(after.trust()).isEqualTo(before.trust());
    assertThat(
            Stream.concat(
                after.findings().stream().map(Finding::kind),
                after.notChecked().stream().map(RunReport.NotChecked::kind)))
        .containsOnly(CheckKind.values());
    assertThat(after.summary().notes().getFirst()).contains("pruned");
    assertThat(SavedResults.ensure(store(), before.runId())).isTrue();
    assertThat(EVERYTHING.apply(store()).pruned()).isEmpty();
  }

  @Test
  void prunedRowsAreRefusedAndNeverReadAsNoneEvenByAReaderThatCameFirst() {
    String id = plant().runId();
    try (StoredRun early = store().run(id)) {
      assertThat(early.damage()).isEmpty();
      EVERYTHING.apply(store());
      assertThatThrownBy(() -> early.rows(Samples.TABLE))
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("was pruned");
      assertThatThrownBy(() -> PrunedRun.require(early, List.of(Deadline.parse("2s"))))
          .hasMessageContaining("was pruned");
      PrunedRun.require(early, List.of(Deadline.parse("500ms")));
    }
    assertThat(report(id, "2s").notChecked())
        .extracting(RunReport.NotChecked::kind)
        .contains(CheckKind.DEADLINE);
  }

  @Test
  void aRunIsReportedBesideAPrunedOneThatOverlappedIt() throws IOException {
    List<String> ids = new ArrayList<>();
    for (int tid = 1; tid <= 2; tid++) {
      Planted run =
          new Planted(root)
              .thread(tid, "t" + tid)
              .switched(0, 0, tid, Switches.IN)
              .switched(tid * Planted.MS, 0, tid, Switches.PREEMPTED)
              .switched(900 * Planted.MS, 0, tid, Switches.IN);
      run.info.set(Runs.BOOT_ID, "boot").set(Runs.START_MONOTONIC_NS, 0);
      ids.add(run.report().runId());
    }
    SavedResults.ensure(store(), ids.getFirst());
    assertThat(store().pruning().prune(ids.getFirst())).isTrue();
    assertThat(
            new Analysis(new RunSelector(List.of(), null, null).select(root), List.of()).reports())
        .hasSize(2)
        .allMatch(report -> !Planted.findings(report, CheckKind.CPU_WAIT).isEmpty());
  }

  @Test
  void theOldestGoFirstAndOnlyUntilTheStoreFits() throws IOException {
    List<String> ids = Stream.generate(() -> plant().runId()).limit(4).toList();
    ids.forEach(id -> SavedResults.ensure(store(), id));
    assertThat(new Retention(null, 1L << 30).apply(store()).pruned()).isEmpty();
    long limit = store().pruning().bytes() - store().pruning().candidates().getFirst().bytes() - 1;
    Retention retention = new Retention(null, limit);

    List<Path> untouched = files("");
    assertThat(ids(retention.plan(store()))).isEqualTo(ids.subList(0, 2));
    assertThat(files("")).isEqualTo(untouched);
    assertThat(ids(retention.apply(store()))).isEqualTo(ids.subList(0, 2));
    assertThat(store().pruning().bytes()).isLessThanOrEqualTo(limit);
    assertThat(new Retention(null, 1L).apply(store()).problems())
        .singleElement()
        .asString()
        .contains("over --max-size");
  }

  @Test
  void anOldFileThatWasJustImportedIsNotYetOld() throws InterruptedException {
    String id = plant().runId();
    assertThat(new Retention(DAY_NS, null).apply(store()).pruned()).isEmpty();
    Thread.sleep(5);
    assertThat(ids(new Retention(1L, null).apply(store()))).containsExactly(id);
  }

  @Test
  void liveRunsDamagedRunsAndUnlistedFilesStay() throws IOException {
    String damaged = plant().runId();
    Files.writeString(samples(damaged), "spoilt");
    String sound = plant().runId();
    Path unlisted =
        Files.copy(samples(sound), samples(sound).resolveSibling(sound + "-000007.parquet"));
    try (RunWriter live = store().newRun()) {
      live.begin(new Row(Runs.TABLE));
      live.add(new Row(Samples.TABLE).set(Samples.TIME_NS, 1));
      live.commit(1);
      List<Path> staying =
          Stream.concat(files(live.runId()).stream(), files(damaged).stream()).toList();

      Retention.Outcome outcome = EVERYTHING.apply(store());
      assertThat(ids(outcome)).containsExactly(sound);
      assertThat(outcome.problems()).singleElement().asString().contains(damaged);
      assertThat(files("")).containsAll(staying).contains(unlisted).doesNotContain(samples(sound));
      assertThat(EVERYTHING.apply(store()).pruned()).isEmpty();
    }
  }

  @Test
  void rawTablesStayWhileTheSavedResultsAreDamaged() throws IOException {
    String id = plant().runId();
    SavedResults.ensure(store(), id);
    Files.writeString(files("findings/date=1970-01-02").getFirst(), "spoilt");
    assertThat(EVERYTHING.apply(store()).pruned()).isEmpty();
    assertThat(samples(id)).exists();
  }

  @Test
  void aPrunedRunThatLostItsFindingsIsDamaged() throws IOException {
    String id = plant().runId();
    EVERYTHING.apply(store());
    Files.delete(files("findings/date=1970-01-02").getFirst());
    assertThat(report(id).trust()).isEqualTo(RunReport.Trust.UNTRUSTED);
    assertThat(store().verify().damage()).hasSize(1);
  }

  @Test
  void filesThatACrashOrAMergeLeftOfAPrunedRunAreNoDamageAndGo() throws IOException {
    String id = plant().runId();
    byte[] content = Files.readAllBytes(samples(id));
    EVERYTHING.apply(store());

    Files.write(samples(id), content);
    assertThat(store().verify().damage()).isEmpty();
    assertThat(ids(EVERYTHING.apply(store()))).containsExactly(id);
    assertThat(samples(id)).doesNotExist();

    Files.write(samples(id), content);
    Files.createFile(root.resolve("_work/" + id + ".pruned.staged"));
    assertThat(store().verify().damage()).isEmpty();
    assertThat(samples(id)).doesNotExist();
  }
}
