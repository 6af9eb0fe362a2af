package dev.perfquet.formats.store;

import dev.perfquet.formats.table.Table;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/// Where things are in a store.
record Layout(Path root) {
  static final String MANIFESTS = "_manifests";
  static final String WORK = "_work";
  static final String INDEX = "_index";

  /// The kind of [#record] that says a run's raw tables were deleted on purpose.
  static final String PRUNED = "pruned";

  Path manifest(String runId) {
    return root.resolve(MANIFESTS).resolve(runId + ".json");
  }

  /// Returns the record of something that was done to a finished run, such as saving the table
  /// `kind`.
  Path record(String runId, String kind) {
    return root.resolve(MANIFESTS).resolve(runId + "." + kind + ".json");
  }

  /// Returns where a file waits until its record is written.
  Path pending(String runId, String kind) {
    return root.resolve(WORK).resolve(runId + "." + kind + ".staged");
  }

  WorkFolder work(String runId) {
    return new WorkFolder(root.resolve(WORK).resolve(runId));
  }

  String relative(Path file) {
    return root.relativize(file).toString();
  }

  /// Returns every file in a table's date folders.
  List<Path> files(Table table) throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path entry : list(root.resolve(table.name()))) {
      files.addAll(Files.isDirectory(entry) ? list(entry) : List.of(entry));
    }
    return files;
  }

  static String segment(int number) {
    return Integer.toString(1_000_000 + number).substring(1);
  }

  static Path parent(Path file) {
    return Objects.requireNonNull(file.getParent());
  }

  /// Returns a folder's entries in order, or none if it is not there.
  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    }
  }

  /// Returns the names in a folder in no order, which for a large one is much faster than [#list].
  static List<String> names(Path folder) throws IOException {
    return folder.toFile().list() instanceof String[] names
        ? Arrays.asList(names)
        : list(folder).stream().map(entry -> entry.getFileName().toString()).toList();
  }

  /// Waits until a file, or a folder's entries, are on the disk.
  static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
