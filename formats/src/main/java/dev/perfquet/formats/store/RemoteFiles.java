package dev.perfquet.formats.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;

/// A file system that is reached by copying, such as HDFS or S3. Paths start at the store's root.
public interface RemoteFiles {
  /// Passes on the names in a folder, or none if it is not there.
  void list(String folder, Consumer<String> names) throws IOException;

  /// Copies a file here, and returns whether it exists.
  boolean fetch(String path, Path to) throws IOException;

  void put(Path from, String path) throws IOException;

  /// Renames a file in one step, making folders as needed. If `to` exists it stays, and `from` is
  /// deleted. If `from` does not exist, nothing happens.
  void move(String from, String to) throws IOException;

  void delete(String path) throws IOException;
}
