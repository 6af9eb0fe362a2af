package dev.perfquet.formats.store;

import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/// A Parquet file of a run, as its manifest lists it.
public record StoredFile(String table, int segment, long rows, long bytes, int crc32c) {
  static int crc(byte[] content) {
    CRC32C crc = new CRC32C();
    crc.update(content);
    return (int) crc.getValue();
  }

  /// Returns whether pruning deletes it.
  boolean raw() {
    return !table.equals(Runs.TABLE.name());
  }

  /// Returns the content of a file that may be moving from `staged` to `published` just now.
  byte[] read(Path published, Path staged) throws IOException {
    try {
      return read(Files.exists(published) ? published : staged);
    } catch (NoSuchFileException e) {
      return read(published);
    }
  }

  /// Returns the file's content.
  ///
  /// @throws IOException if any byte differs from what was written
  byte[] read(Path path) throws IOException {
    long size = Files.size(path);
    if (size != bytes) {
      throw new IOException("it has " + size + " bytes and should have " + bytes);
    }
    byte[] content = Files.readAllBytes(path);
    if (crc(content) != crc32c) {
      throw new IOException("its checksum is wrong");
    }
    return content;
  }
}
