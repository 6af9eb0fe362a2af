package dev.perfquet.formats.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.SavedMetrics;
import dev.perfquet.formats.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultsTest {
  private static final Table TABLE = SavedMetrics.TABLE;

  @TempDir Path root;

  private static Row info(String name) {
    return new Row(Runs.TABLE)
        .set(Runs.NAME, name)
        .set(Runs.STATUS, Runs.COMPLETE)
        .set(Runs.LABELS, Map.of("k", "é" + name))
        .set(Runs.START_UNIX_NS, 1_800_000_000_000_000_000L);
  }

  private String run(String name) {
    RunWriter run = Store.create(root).newRun();
    run.finish(info(name));
    return run.runId();
  }

  private static List<Row> rows(double value) {
    return List.of(
        new Row(TABLE)
            .set(SavedMetrics.NAME, "wall_ns")
            .set(SavedMetrics.VALUE, value)
            .set(SavedMetrics.TAINTED, true));
  }

  private Results results(String id) {
    return Store.create(root).results(id);
  }

  private Path file(String id) {
    return root.resolve("metrics/date=2027-01-15/" + id + "-000000.parquet");
  }

  private void assertSaved(String id, double value) throws IOException {
    assertThat(results(id).read(TABLE)).hasToString(rows(value).toString());
    assertThat(Store.open(root).verify().damage()).isEmpty();
    assertThat(file(id)).exists();
    assertThat(Layout.list(root.resolve(Layout.WORK))).isEmpty();
  }

  @Test
  void ofManySaversOneWinsAndTheManifestIsLeftAlone() throws IOException {
    String id = run("a");
    Path manifest = new Layout(root).manifest(id);
    FileTime written = Files.getLastModifiedTime(manifest);
    List<Integer> winners =
        IntStream.range(0, 8)
            .parallel()
            .filter(i -> results(id).save(TABLE, rows(i)))
            .boxed()
            .toList();
    assertThat(winners).hasSize(1);
    assertSaved(id, winners.getFirst());
    assertThat(Files.getLastModifiedTime(manifest)).isEqualTo(written);
  }

  @Test
  void aCrashBeforeTheRecordLeavesNothing() throws IOException {
    String id = run("a");
    Files.writeString(new Layout(root).pending(id, TABLE.name()), "half a file");
    assertThat(Store.open(root).verify().damage()).isEmpty();
    assertThat(Layout.list(root.resolve(Layout.WORK))).isEmpty();
    assertThat(results(id).save(TABLE, rows(1))).isTrue();
    assertSaved(id, 1);
  }

  @Test
  void aCrashAfterTheRecordLosesNothing() throws IOException {
    String id = run("a");
    results(id).save(TABLE, rows(1));
    Files.move(file(id), new Layout(root).pending(id, TABLE.name()));
    assertSaved(id, 1);
  }

  @Test
  void damageIsReportedAndNeverRead() throws IOException {
    String id = run("a");
    results(id).save(TABLE, rows(1));
    flip(file(id));
    assertThat(results(id).read(TABLE)).isNull();
    assertThat(Store.open(root).verify().damage())
        .extracting(Damage::file)
        .containsExactly(root.relativize(file(id)).toString());
  }

  @Test
  void aLiveRunAndAStoreThatCannotBeWrittenAreSkipped() throws IOException {
    try (RunWriter live = Store.create(root).newRun()) {
      live.begin(info("live"));
      assertThat(results(live.runId()).save(TABLE, rows(1))).isFalse();
      live.discard();
    }
    String id = run("a");
    // Permissions do not stop root, and a file in a folder's place does.
    Files.delete(root.resolve(Layout.WORK));
    Files.createFile(root.resolve(Layout.WORK));
    assertThat(results(id).save(TABLE, rows(1))).isFalse();
    assertThat(results(id).read(TABLE)).isNull();
  }

  private static void flip(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    Files.write(file, bytes);
  }

  /// Returns how many runs the index had to read from their own files.
  private int misses(List<String> ids) {
    AtomicInteger misses = new AtomicInteger();
    Map<String, String> seen = new HashMap<>();
    new Index(new Layout(root), Runs.TABLE)
        .scan(
            ids,
            _ -> null,
            id -> {
              misses.incrementAndGet();
              return List.of(info(id));
            },
            (id, slice) ->
                assertThat(
                        seen.put(id, slice.rows(Runs.TABLE).getFirst().map(Runs.LABELS).get("k")))
                    .isNull());
    assertThat(seen).isEqualTo(ids.stream().collect(Collectors.toMap(id -> id, id -> "é" + id)));
    return misses.get();
  }

  @Test
  void theIndexReadsEachRunOnceFoldsItsFilesAndSurvivesDamage() throws IOException {
    List<String> ids = IntStream.range(0, 5_000).mapToObj(i -> "run" + i).toList();
    assertThat(misses(ids.subList(0, 100))).isEqualTo(100);
    assertThat(misses(ids.subList(0, 200))).isEqualTo(100);
    assertThat(misses(ids)).isEqualTo(4_800);
    assertThat(misses(ids)).isZero();
    List<Path> files = Layout.list(Layout.list(root.resolve(Layout.INDEX)).getFirst());
    assertThat(files).hasSize(2);
    flip(files.getFirst());
    assertThat(misses(ids)).isPositive();
    assertThat(misses(ids)).isZero();
  }

  @Test
  void selectingThroughTheIndexSeesNewAndLostRuns() throws IOException {
    List<String> ids =
        IntStream.range(0, 40).mapToObj(i -> run(i % 2 == 0 ? "even" : "odd")).toList();
    RunSelector even = new RunSelector(List.of("name=even"), null, null);
    assertThat(even.select(root)).hasSize(20);
    assertThat(root.resolve(Layout.INDEX)).exists();
    String added = run("even");
    Files.delete(new Layout(root).manifest(ids.getFirst()));
    assertThat(even.select(root))
        .extracting(RunSelector.Choice::runId)
        .hasSize(20)
        .contains(added)
        .doesNotContain(ids.getFirst());
  }
}
