package dev.perfquet.formats.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.OpenRows;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
  @TempDir Path root;

  private static Row info() {
    return new Row(Runs.TABLE)
        .set(Runs.NAME, "job")
        .set(Runs.START_UNIX_NS, 1_800_000_000_000_000_000L);
  }

  private static void write(RunWriter run, long from, long to) {
    Name symbol = Name.of("f");
    for (long time = from; time < to; time++) {
      run.table(Samples.TABLE)
          .row()
          .set(Samples.TIME_NS, time)
          .set(Samples.SYMBOL, symbol)
          .set(Samples.OFFSET, time % 3 == 0 ? Cells.NULL : time % 1000);
      run.pace(time);
    }
    run.commit(to);
  }

  private String finished(int rows) {
    RunWriter run = Store.create(root).newRun();
    run.begin(info());
    write(run, 0, rows);
    run.finish(info().set(Runs.STATUS, Runs.COMPLETE).set(Runs.DURATION_NS, rows));
    return run.runId();
  }

  /// Leaves a run of three frames, of 10 rows each, as a killed recorder would.
  private String abandoned() {
    try (RunWriter run = Store.create(root).newRun()) {
      run.track(
          Threads.TABLE,
          new OpenRows() {
            @Override
            public long version() {
              return 1;
            }

            @Override
            public void write(TableWriter rows) {
              rows.row().set(Threads.TID, 7).setText(Threads.COMM, "alive");
            }
          });
      run.begin(info());
      for (int frame = 0; frame < 3; frame++) {
        write(run, 10L * frame, 10L * frame + 10);
      }
      return run.runId();
    }
  }

  private static long[] times(StoredRun run) {
    LongStream.Builder times = LongStream.builder();
    run.scan(
        Samples.TABLE,
        List.of(Samples.TIME_NS, Samples.OFFSET, Samples.SYMBOL),
        batch -> {
          for (int i = 0; i < batch.rows(); i++) {
            long time = batch.values(Samples.TIME_NS)[i];
            boolean right =
                batch.values(Samples.OFFSET)[i] == (time % 3 == 0 ? Cells.NULL : time % 1000)
                    && batch.names().text(batch.values(Samples.SYMBOL)[i]).equals("f");
            times.add(right ? time : -1);
          }
        });
    return times.build().toArray();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files
          .filter(file -> Files.isRegularFile(file) && !file.toString().contains("_index"))
          .toList();
    }
  }

  @Test
  void aRunOfSeveralSegmentsIsWholeWhileLiveAndWhenFinished() {
    int rows = 1_500_000;
    RunWriter writer = Store.create(root).newRun();
    writer.begin(info());
    write(writer, 0, rows);
    try (StoredRun live = Store.open(root).run(writer.runId())) {
      assertThat(live.info().text(Runs.STATUS)).isEqualTo(Runs.RUNNING);
      assertThat(Arrays.mismatch(times(live), LongStream.range(0, rows).toArray())).isEqualTo(-1);
    }
    writer.finish(info().set(Runs.DURATION_NS, rows));
    assertThat(
            Arrays.mismatch(
                times(Store.open(root).run(writer.runId())), LongStream.range(0, rows).toArray()))
        .isEqualTo(-1);
    assertThat(Store.open(root).verify().files()).isGreaterThan(2);
    assertThat(Store.open(root).verify().damage()).isEmpty();
  }

  @Test
  void noFlippedBitCutOrMissingFileIsReadAsGood() throws IOException {
    String id = finished(200);
    Random random = new Random(2);
    for (Path file : files()) {
      byte[] good = Files.readAllBytes(file);
      boolean ofRun = file.toString().contains(id);
      for (int trial = 0; trial < (ofRun ? 60 : 3); trial++) {
        byte[] bad =
            trial % 3 == 0 ? Arrays.copyOf(good, random.nextInt(good.length)) : good.clone();
        if (trial % 3 != 0) {
          bad[random.nextInt(bad.length)] ^= (byte) (1 << random.nextInt(8));
        }
        Files.write(file, bad);
        if (ofRun && trial == 0) {
          Files.delete(file);
        }
        Store store = Store.open(root);
        assertThat(store.verify().damage())
            .as("%s, trial %d", file, trial)
            .extracting(Damage::file)
            .contains(root.relativize(file).toString());
        assertThat(store.runIds()).containsExactly(id);
        StoredRun run = store.run(id);
        assertThat(run.damage().isEmpty()).isEqualTo(!ofRun);
        assertThat(times(run))
            .isEqualTo(
                run.intact(Samples.TABLE) ? LongStream.range(0, 200).toArray() : new long[0]);
      }
      Files.write(file, good);
    }
    assertThat(Store.open(root).verify().damage()).isEmpty();
  }

  @Test
  void theNextCommandFinishesADeadRecordersRunWithItsOpenRows() {
    String id = abandoned();
    StoredRun run = Store.open(root).run(id);
    assertThat(run.info().text(Runs.STATUS)).isEqualTo(Runs.INTERRUPTED);
    assertThat(run.info().number(Runs.DURATION_NS)).isEqualTo(30);
    assertThat(times(run)).hasSize(30);
    assertThat(run.rows(Threads.TABLE))
        .extracting(row -> row.text(Threads.COMM))
        .containsExactly("alive");
    assertThat(root.resolve("_work")).isEmptyDirectory();
  }

  @Test
  void aJournalCutAnywhereGivesWholeFramesAndAFlippedBitIsDamage() throws IOException {
    String id = abandoned();
    Layout layout = new Layout(root);
    Path journal = layout.work(id).journal(0);
    byte[] good = Files.readAllBytes(journal);
    Set<Integer> lengths = new TreeSet<>();
    for (int at = good.length; at >= 0; at -= 13) {
      Files.write(journal, Arrays.copyOf(good, at));
      try (StoredRun run = Store.create(root).run(id)) {
        assertThat(run.damage()).isEmpty();
        lengths.add(times(run).length);
      }
      byte[] bad = good.clone();
      bad[Math.min(at, good.length - 1)] ^= 4;
      Files.write(journal, bad);
      try (StoredRun run = Store.create(root).run(id)) {
        assertThat(run.intact(Samples.TABLE)).isFalse();
      }
    }
    assertThat(lengths).containsExactly(0, 10, 20, 30);
    assertThat(Store.open(root).verify().damage()).as("still known once recovered").hasSize(1);
  }

  @Test
  void aCopiedStoreIsReadFromItsJournalAndNotWritten(@TempDir Path copy) throws IOException {
    String id = abandoned();
    for (Path file : files()) {
      Path target = copy.resolve(root.relativize(file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
    try (StoredRun run = Store.open(copy).run(id)) {
      assertThat(times(run)).hasSize(30);
      assertThat(run.rows(Threads.TABLE)).hasSize(1);
    }
    assertThat(copy.resolve("samples")).doesNotExist();
  }

  @Test
  void aRunThatNeverBeganLeavesNothing() throws IOException {
    try (RunWriter run = Store.create(root).newRun()) {
      write(run, 0, 10);
    }
    assertThat(files()).isEmpty();
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    String id = finished(1);
    Path manifest = new Layout(root).manifest(id);
    String rest =
        Files.readString(manifest)
            .substring(21)
            .replace("\"format_version\":1", "\"format_version\":2");
    Files.writeString(
        manifest, "{\"crc32c\":\"%08x\",%s".formatted(StoredFile.crc(rest.getBytes(UTF_8)), rest));
    assertThatThrownBy(() -> Store.open(root).run(id))
        .hasMessageContaining("format version 2")
        .hasMessageContaining("upgrade");
  }
}
