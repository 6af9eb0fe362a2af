package dev.perfquet.formats.store;

import dev.perfquet.formats.journal.JournalReader;
import dev.perfquet.formats.parquet.ParquetWriter;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.ColumnSource;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/// Turns a run's journals into Parquet files and a manifest. The caller holds the run's lock.
///
/// Every step can be repeated after a crash, and none loses or doubles a row. A clean finish and a
/// recovery are therefore the same code.
record Sealer(Layout layout, String runId) {
  private WorkFolder work() {
    return layout.work(runId);
  }

  /// Writes a segment's files and its receipt, and deletes its journal.
  void seal(int segment, boolean last, Map<String, String> answers) throws IOException {
    WorkFolder work = work();
    if (!Files.exists(work.receipt(segment))) {
      try (JournalReader journal = new JournalReader(work.journal(segment))) {
        List<StoredFile> files = new ArrayList<>();
        Dictionary names = new Dictionary();
        for (Table table : Tables.ALL) {
          ColumnSource rows = journal.table(table, last, names, answers);
          if (rows.rows() > 0) {
            files.add(stage(table, segment, rows));
          }
        }
        Row covered = new Row(Runs.TABLE).set(Runs.DURATION_NS, journal.timeNs());
        new Manifest(runId, covered, files, journal.damaged() ? List.of(segment) : List.of())
            .write(work.receipt(segment), work.staged("receipt", segment));
        Layout.sync(work.path());
      } catch (IOException e) {
        // On a full disk, half a segment's files would only take room from others.
        if (!Files.exists(work.receipt(segment))) {
          for (Table table : Tables.ALL) {
            Files.deleteIfExists(work.staged(table.name(), segment));
          }
        }
        throw e;
      }
    }
    Files.deleteIfExists(work.journal(segment));
  }

  private StoredFile stage(Table table, int segment, ColumnSource rows) throws IOException {
    Path staged = work().staged(table.name(), segment);
    ParquetWriter.write(staged, table, runId, rows);
    Layout.sync(staged);
    byte[] content = Files.readAllBytes(staged);
    return new StoredFile(
        table.name(), segment, rows.rows(), content.length, StoredFile.crc(content));
  }

  /// Moves a sealed segment's files to their tables.
  void publish(Manifest header, List<StoredFile> files) throws IOException {
    EmptyFiles.ensure(layout, work());
    for (StoredFile file : files) {
      Path staged = work().staged(file.table(), file.segment());
      if (Files.exists(staged)) {
        Path target = layout.root().resolve(header.path(file));
        Files.createDirectories(Layout.parent(target));
        Files.move(staged, target, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  /// Seals what is left, writes the `runs` row and the manifest, and removes the work folder.
  void finish(Map<String, String> answers) throws IOException {
    WorkFolder work = work();
    if (Files.exists(work.header()) && !Files.exists(layout.manifest(runId))) {
      Manifest header = Manifest.read(work.header());
      List<StoredFile> files = new ArrayList<>();
      List<Integer> lost = new ArrayList<>();
      long coveredNs = 0;
      int segments = usedSegments();
      for (int segment = 0; segment < segments; segment++) {
        if (!Files.exists(work.receipt(segment)) && !Files.exists(work.journal(segment))) {
          lost.add(segment);
          continue;
        }
        seal(segment, segment == segments - 1, answers);
        Manifest receipt = Manifest.read(work.receipt(segment));
        files.addAll(receipt.files());
        lost.addAll(receipt.lostSegments());
        coveredNs = Math.max(coveredNs, receipt.run().number(Runs.DURATION_NS, 0));
      }
      Row run = header.run();
      // A finished run without a length, as an imported one can be, has one that nobody knows.
      if (!run.has(Runs.DURATION_NS) && Runs.INTERRUPTED.equals(run.text(Runs.STATUS))) {
        run.set(Runs.DURATION_NS, coveredNs);
      }
      files.add(stage(Runs.TABLE, 0, Batch.of(Runs.TABLE, List.of(run))));
      publish(header, files);
      Files.createDirectories(Layout.parent(layout.manifest(runId)));
      new Manifest(runId, run, files, lost).write(layout.manifest(runId), work.temporary());
      Layout.sync(Layout.parent(layout.manifest(runId)));
    }
    work.delete();
  }

  /// Counts the segments, less a last one that died before its first frame and so has no open rows.
  private int usedSegments() throws IOException {
    int segments = work().segments();
    if (segments > 1 && !Files.exists(work().receipt(segments - 1))) {
      try (JournalReader last = new JournalReader(work().journal(segments - 1))) {
        if (last.timeNs() < 0 && !last.damaged()) {
          return segments - 1;
        }
      }
    }
    return segments;
  }
}
