package dev.perfquet.formats.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// An unfinished run's folder under `_work`.
///
/// A segment is a journal until it is sealed. Then it is a receipt, and Parquet files that wait
/// here until they move to their tables.
record WorkFolder(Path path) {
  private static final Pattern SEGMENT = Pattern.compile("(\\d+)\\.(journal|json)");

  /// The run as far as it is known. A folder without one is no run yet, and is deleted if
  /// abandoned.
  Path header() {
    return path.resolve("run.json");
  }

  Path temporary() {
    return path.resolve("temporary");
  }

  Path journal(int segment) {
    return path.resolve(Layout.segment(segment) + ".journal");
  }

  Path receipt(int segment) {
    return path.resolve(Layout.segment(segment) + ".json");
  }

  Path staged(String table, int segment) {
    return path.resolve(Layout.segment(segment) + "." + table + ".staged");
  }

  /// Returns one more than the highest segment number.
  int segments() throws IOException {
    int count = 0;
    for (Path file : Layout.list(path)) {
      Matcher name = SEGMENT.matcher(file.getFileName().toString());
      if (name.matches()) {
        count = Math.max(count, Integer.parseInt(name.group(1)) + 1);
      }
    }
    return count;
  }

  /// Deletes the folder. The header goes first and the lock last, so that any remnant is cleared
  /// later.
  void delete() throws IOException {
    Files.deleteIfExists(header());
    for (Path file : Layout.list(path)) {
      if (!file.endsWith(RunLock.FILE)) {
        Files.deleteIfExists(file);
      }
    }
    Files.deleteIfExists(path.resolve(RunLock.FILE));
    Files.deleteIfExists(path);
  }
}
