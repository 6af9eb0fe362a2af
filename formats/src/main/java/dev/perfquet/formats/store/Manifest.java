package dev.perfquet.formats.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/// A run's row and files. An unfinished run's header, and each sealed segment's receipt, have the
/// same form.
///
/// It is one JSON object whose first member is the checksum of the rest.
///
/// @param lostSegments journal segments that were damaged before they were sealed
record Manifest(String runId, Row run, List<StoredFile> files, List<Integer> lostSegments) {
  static final int FORMAT_VERSION = 1;
  private static final int PREFIX_BYTES = prefix(0).length();

  private static String prefix(int crc) {
    return "{\"crc32c\":\"" + HexFormat.of().toHexDigits(crc) + "\",";
  }

  /// Returns the path of one of the run's files within the store.
  String path(StoredFile file) {
    LocalDate date =
        LocalDate.ofEpochDay(
            Math.floorDiv(run.number(Runs.START_UNIX_NS, 0), TimeUnit.DAYS.toNanos(1)));
    return file.table()
        + "/date="
        + date
        + "/"
        + runId
        + "-"
        + Layout.segment(file.segment())
        + ".parquet";
  }

  /// Writes the whole file or none of it, by way of `temporary`.
  void write(Path path, Path temporary) throws IOException {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("format_version", FORMAT_VERSION);
    json.put("run_id", runId);
    json.put("run", run.toMap());
    json.put("files", files.stream().map(this::describe).toList());
    json.put("lost_segments", lostSegments);
    String rest = JSON.std.asString(json).substring(1) + "\n";
    Files.writeString(temporary, prefix(StoredFile.crc(rest.getBytes(UTF_8))) + rest);
    Layout.sync(temporary);
    Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
  }

  private Map<String, Object> describe(StoredFile file) {
    return new TreeMap<>(
        Map.of(
            "path",
            path(file),
            "table",
            file.table(),
            "segment",
            file.segment(),
            "rows",
            file.rows(),
            "bytes",
            file.bytes(),
            "crc32c",
            HexFormat.of().toHexDigits(file.crc32c())));
  }

  static Manifest read(Path path) throws IOException {
    byte[] bytes = Files.readAllBytes(path);
    if (bytes.length <= PREFIX_BYTES
        || !new String(bytes, 0, PREFIX_BYTES, ISO_8859_1)
            .equals(
                prefix(StoredFile.crc(Arrays.copyOfRange(bytes, PREFIX_BYTES, bytes.length))))) {
      throw new IOException("its checksum is wrong");
    }
    Map<String, Object> json = JSON.std.mapFrom(bytes);
    long version = member(json, "format_version", Number.class).longValue();
    if (version > FORMAT_VERSION) {
      throw new BadInputException(
          path
              + " has format version "
              + version
              + ", and this perfquet reads up to "
              + FORMAT_VERSION
              + ": upgrade perfquet");
    }
    List<StoredFile> files = new ArrayList<>();
    for (Object entry : member(json, "files", List.class)) {
      Map<?, ?> file = (Map<?, ?>) entry;
      String table = member(file, "table", String.class);
      if (!table.matches("[a-z_]+")) {
        throw new IOException("it lists a file outside the tables");
      }
      files.add(
          new StoredFile(
              table,
              member(file, "segment", Number.class).intValue(),
              member(file, "rows", Number.class).longValue(),
              member(file, "bytes", Number.class).longValue(),
              HexFormat.fromHexDigits(member(file, "crc32c", String.class))));
    }
    List<Integer> lost = new ArrayList<>();
    for (Object segment : member(json, "lost_segments", List.class)) {
      lost.add((Integer) segment);
    }
    String runId = member(json, "run_id", String.class);
    if (!runId.equals(RunIds.in(path)) && !runId.equals(RunIds.in(Layout.parent(path)))) {
      throw new IOException("it belongs to another run");
    }
    return new Manifest(
        runId, Row.fromMap(Runs.TABLE, member(json, "run", Map.class)), files, lost);
  }

  private static <T> T member(Map<?, ?> json, String name, Class<T> type) throws IOException {
    Object value = json.get(name);
    if (value == null || !type.isInstance(value)) {
      throw new IOException("it lacks " + name);
    }
    return type.cast(value);
  }
}
