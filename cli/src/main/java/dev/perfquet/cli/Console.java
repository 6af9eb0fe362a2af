package dev.perfquet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.reports.Terminal;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// Results go to stdout or a file, and messages to stderr.
final class Console {
  private Console() {}

  static void say(String message) {
    System.err.println("perfquet: " + Terminal.safe(message));
  }

  static void result(String text, @Nullable Path file) {
    try {
      if (file != null) {
        Files.write(file, text.getBytes(UTF_8));
      } else {
        // System.out would swallow the error of a full disk.
        new FileOutputStream(FileDescriptor.out).write(text.getBytes(UTF_8));
      }
    } catch (IOException e) {
      if (file != null) {
        throw new BadInputException("cannot write " + file + ": " + PerfquetException.explain(e));
      }
      if (!"Broken pipe".equals(e.getMessage())) {
        throw new PerfquetException("cannot write the result", e);
      }
    }
  }
}
