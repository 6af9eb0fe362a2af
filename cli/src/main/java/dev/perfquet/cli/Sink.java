package dev.perfquet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/// Streams a result to stdout or a file. Whoever reads the file sees the old one or all of the new
/// one, never a part.
final class Sink {
  private static final int BUFFER_BYTES = 1 << 16;

  interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private Sink() {}

  static void write(@Nullable Path file, String text) {
    write(file, out -> out.write(text.getBytes(UTF_8)));
  }

  static void write(@Nullable Path file, Content content) {
    try {
      if (file == null) {
        // System.out would swallow the error of a full disk.
        fill(new FileOutputStream(FileDescriptor.out), content);
      } else if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
          && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        // A link, pipe or device, such as /dev/stdout, must stay what it is.
        fill(file, content);
      } else {
        replace(file, content);
      }
    } catch (IOException e) {
      if (file != null) {
        throw new BadInputException(
            "cannot write "
                + file
                + ": "
                + (e instanceof NoSuchFileException
                    ? "its folder does not exist"
                    : PerfquetException.explain(e)));
      }
      if (!"Broken pipe".equals(e.getMessage())) {
        throw new PerfquetException("cannot write the result", e);
      }
    }
  }

  private static void replace(Path file, Content content) throws IOException {
    Path partial =
        file.resolveSibling(
            ".perfquet-" + ProcessHandle.current().pid() + "-" + System.nanoTime() + ".partial");
    partial.toFile().deleteOnExit();
    try {
      Files.createFile(partial);
      if (Files.exists(file)) {
        Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(file));
      }
      fill(partial, content);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private static void fill(Path file, Content content) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      fill(out, content);
    }
  }

  private static void fill(OutputStream raw, Content content) throws IOException {
    OutputStream out = new BufferedOutputStream(raw, BUFFER_BYTES);
    try {
      content.writeTo(out);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    out.flush();
  }
}
