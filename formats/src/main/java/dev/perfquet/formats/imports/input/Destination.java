package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/// The run that an import is making.
///
/// @param info its row of `runs`, which the importer fills with what the files tell
/// @param settings what becomes `runs.settings`
/// @param scratch a folder for nameless temporary files
/// @param notices takes what the user should know, though the import goes on
public record Destination(
    RunWriter writer,
    Row info,
    Map<String, String> settings,
    Path scratch,
    Consumer<String> notices) {
  public Destination(RunWriter writer, Path scratch, Consumer<String> notices) {
    this(
        writer,
        new Row(Runs.TABLE).set(Runs.STATUS, Runs.COMPLETE),
        new TreeMap<>(),
        scratch,
        notices);
  }

  /// Opens a file that has no name, so that nothing is left of it however the process ends.
  public static FileChannel scratchFile(Path folder) throws IOException {
    return FileChannel.open(
        Files.createTempFile(folder, ".import", null),
        StandardOpenOption.READ,
        StandardOpenOption.WRITE,
        StandardOpenOption.DELETE_ON_CLOSE);
  }
}
