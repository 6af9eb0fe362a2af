package dev.perfquet.formats.imports.input;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.PerfquetException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;

/// A file to import.
///
/// @param path where its bytes are
/// @param shown what the user called it
public record Input(Path path, String shown) {
  private static final int HEAD_BYTES = 1 << 16;
  private static final int MOST_DEPTH = 4;

  /// Real traces shrink 10 to 50 times. The floor keeps the ratio from mattering to small files.
  private static final long MOST_EXPANSION = 500;

  private static final long EXPANSION_FLOOR = 64 << 20;

  public Input(Path path) {
    this(path, path.toString());
  }

  /// Returns the files in a folder and those below it, in order of name.
  public static List<Input> under(Path folder) {
    try (Stream<Path> walk =
        Files.walk(folder, MOST_DEPTH, java.nio.file.FileVisitOption.FOLLOW_LINKS)) {
      return walk.filter(Files::isRegularFile).sorted().map(Input::new).toList();
    } catch (IOException e) {
      throw new Input(folder).unreadable(e);
    } catch (UncheckedIOException e) {
      throw new Input(folder)
          .bad(
              "cannot list it: " + PerfquetException.explain(Objects.requireNonNull(e.getCause())));
    }
  }

  public String fileName() {
    return shown.substring(shown.lastIndexOf('/') + 1);
  }

  /// Returns the content, without gzip's compression.
  public InputStream open() throws IOException {
    InputStream file = Files.newInputStream(path);
    try {
      return gzipped() ? limited(new GZIPInputStream(file, HEAD_BYTES)) : file;
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  public boolean gzipped() throws IOException {
    try (InputStream file = Files.newInputStream(path)) {
      return file.read() == 0x1f && file.read() == 0x8b;
    }
  }

  private InputStream limited(InputStream decompressed) throws IOException {
    long size = Files.size(path);
    return new ProxyInputStream(decompressed) {
      private long total;

      @Override
      protected void afterRead(int count) {
        total += count;
        checkExpansion(total, size);
      }
    };
  }

  /// Refuses more decompressed bytes than a real file of `size` could hold.
  public void checkExpansion(long decompressed, long size) {
    if (decompressed > EXPANSION_FLOOR + MOST_EXPANSION * size) {
      throw bad(
          "it expands to more than "
              + MOST_EXPANSION
              + " times its size, which is the limit. If it is sound, import it uncompressed");
    }
  }

  public Reader text() throws IOException {
    BOMInputStream in =
        BOMInputStream.builder()
            .setInputStream(open())
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    return new InputStreamReader(
        in,
        java.nio.charset.Charset.forName(
            Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8")));
  }

  /// Returns enough of the start, as text, to tell what kind of file this is.
  public String head() {
    try (Reader in = text()) {
      char[] head = new char[HEAD_BYTES];
      return new String(head, 0, org.apache.commons.io.IOUtils.read(in, head));
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  public BadInputException bad(String cause) {
    return new BadInputException(shown + ": " + cause);
  }

  public BadInputException bad(long line, String cause) {
    return new BadInputException(shown + ", line " + line + ": " + cause);
  }

  public BadInputException unreadable(IOException e) {
    return bad(
        switch (e) {
          case EOFException _ -> "it ends too early, so it was cut short. Copy or export it again";
          case java.util.zip.ZipException _ ->
              "its compressed data is damaged (" + e.getMessage() + "). Copy or export it again";
          case NoSuchFileException _ -> "there is no such file or folder";
          case AccessDeniedException _ -> "permission denied";
          default -> PerfquetException.explain(e);
        });
  }

  /// Returns a value from a file as a message quotes it.
  public static String quote(String value) {
    return "'" + (value.length() > 60 ? value.substring(0, 60) + "..." : value) + "'";
  }
}
