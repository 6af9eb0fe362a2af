package dev.perfquet.formats.store;

import dev.perfquet.formats.parquet.ParquetWriter;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HexFormat;
import java.util.List;

/// Gives each table a file of no rows, so that any reader can open it before it has data.
///
/// The file's name holds its checksum, as no manifest lists it.
final class EmptyFiles {
  private static final String FOLDER = "date=1970-01-01";
  private static final String PREFIX = "empty-";

  private EmptyFiles() {}

  static void ensure(Layout layout, WorkFolder work) throws IOException {
    for (Table table : Tables.ALL) {
      ensure(layout, table, work.staged("empty", 0));
    }
  }

  static void ensure(Layout layout, Table table, Path staged) throws IOException {
    Path folder = layout.root().resolve(table.name()).resolve(FOLDER);
    if (Layout.list(folder).stream().noneMatch(EmptyFiles::is)) {
      ParquetWriter.write(staged, table, "", Batch.of(table, List.of()));
      Layout.sync(staged);
      Files.move(
          staged,
          Files.createDirectories(folder).resolve(name(staged)),
          StandardCopyOption.ATOMIC_MOVE);
    }
  }

  static boolean is(Path file) {
    return file.getFileName().toString().startsWith(PREFIX);
  }

  static boolean intact(Path file) throws IOException {
    return file.endsWith(name(file));
  }

  private static String name(Path file) throws IOException {
    return PREFIX
        + HexFormat.of().toHexDigits(StoredFile.crc(Files.readAllBytes(file)))
        + ".parquet";
  }
}
