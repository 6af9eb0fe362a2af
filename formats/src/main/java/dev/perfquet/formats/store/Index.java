package dev.perfquet.formats.store;

import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/// A cache of one small table's rows for many runs, as opening a file for each run is slow.
///
/// A finished run's rows never change, so an entry cannot go stale. Files are named by their
/// checksum and never rewritten, so any number of processes, and merged stores, share them without
/// a lock. A file that is missing or damaged only costs time.
final class Index {
  /// Fewer runs than this are read from their own files in no time.
  private static final int FEWEST_RUNS = 32;

  /// A file with this many runs or rows is full. The others are folded into the next one written.
  private static final int FULL_RUNS = 4_096;

  private static final int FULL_ROWS = 200_000;

  /// Reading a small file is mostly waiting for the disk.
  private static final int READERS = 32;

  private record Read(String runId, @Nullable List<Row> rows) {}

  private final Table table;
  private final Path folder;
  private final Map<Path, IndexFile> unfilled = new HashMap<>();
  private final Map<String, List<Row>> added = new LinkedHashMap<>();
  private int addedRows;

  Index(Layout layout, Table table) {
    this.table = table;
    // The columns are part of the name, so that no other version's layout is ever decoded.
    int columns =
        table.columns().stream().map(column -> column.name() + column.type()).toList().hashCode();
    folder =
        layout
            .root()
            .resolve(Layout.INDEX)
            .resolve(table.name() + "-" + HexFormat.of().toHexDigits(columns));
  }

  /// Passes on the rows of each run, in no order.
  ///
  /// @param stored reads a run that is not cached, on any thread, or gives null
  /// @param missing is then asked on this thread, and gives null to leave the run out
  void scan(
      Collection<String> runIds,
      Function<String, @Nullable List<Row>> stored,
      Function<String, @Nullable List<Row>> missing,
      BiConsumer<String, Slice> consumer) {
    Set<String> wanted = new LinkedHashSet<>(runIds);
    for (Path path : wanted.size() < FEWEST_RUNS ? List.<Path>of() : files()) {
      if (read(path) instanceof IndexFile file) {
        for (int run = 0; run < file.runIds().size(); run++) {
          if (wanted.remove(file.runIds().get(run))) {
            consumer.accept(file.runIds().get(run), file.slice(run));
          }
        }
        if (file.runIds().size() < FULL_RUNS && file.batch().rows() < FULL_ROWS) {
          unfilled.put(path, file);
        }
      }
    }
    Function<String, Read> read = id -> new Read(id, stored.apply(id));
    Iterator<Read> reads =
        (wanted.size() < FEWEST_RUNS
                ? wanted.stream().map(read)
                : wanted.stream().gather(Gatherers.mapConcurrent(READERS, read)))
            .iterator();
    while (reads.hasNext()) {
      Read next = reads.next();
      String runId = next.runId();
      if ((next.rows() == null ? missing.apply(runId) : next.rows()) instanceof List<Row> rows) {
        consumer.accept(runId, Slice.of(table, rows));
        added.put(runId, rows);
        addedRows += rows.size();
        if (added.size() >= FULL_RUNS || addedRows >= FULL_ROWS) {
          write();
        }
      }
    }
    if (added.size() >= FEWEST_RUNS) {
      write();
    }
  }

  private List<Path> files() {
    try {
      return Layout.list(folder);
    } catch (IOException e) {
      return List.of();
    }
  }

  private static String name(byte[] content) {
    return HexFormat.of().toHexDigits(StoredFile.crc(content)) + "-" + content.length;
  }

  private @Nullable IndexFile read(Path path) {
    try {
      byte[] content = Files.readAllBytes(path);
      if (path.endsWith(name(content))) {
        return IndexFile.decode(table, content);
      }
      // It is damaged or half written. If its writer is alive, the next reader does that work
      // again.
      Files.delete(path);
      return null;
    } catch (IOException e) {
      return null;
    }
  }

  private void write() {
    for (IndexFile file : unfilled.values()) {
      for (int run = 0; run < file.runIds().size(); run++) {
        added.put(file.runIds().get(run), file.slice(run).rows(table));
      }
    }
    byte[] content = IndexFile.of(table, added).encode(table);
    try {
      Files.write(Files.createDirectories(folder).resolve(name(content)), content);
      for (Path folded : unfilled.keySet()) {
        Files.deleteIfExists(folded);
      }
    } catch (IOException e) {
      // The store is read-only or full. The answer is the same without the cache.
    }
    unfilled.clear();
    added.clear();
    addedRows = 0;
  }
}
