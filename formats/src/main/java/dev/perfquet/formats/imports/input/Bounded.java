package dev.perfquet.formats.imports.input;

import java.io.IOException;
import java.io.Reader;
import org.apache.commons.io.input.ProxyReader;

/// Text whose records may not pass a size, so that a file with no line ends, or a quote that is
/// never closed, cannot fill the memory.
public final class Bounded extends ProxyReader {
  private static final int MOST_CHARS = 1 << 20;

  private final Input file;
  private long line;
  private long chars;
  private boolean midLine;

  public Bounded(Input file, Reader text) {
    super(text);
    this.file = file;
  }

  /// Says that a record has ended on a line.
  public void recordEnded(long onLine) {
    line = onLine;
    chars = 0;
  }

  /// Returns whether the text read so far stops without a line end.
  public boolean midLine() {
    return midLine;
  }

  @Override
  public int read(char[] into, int from, int length) throws IOException {
    int count = super.read(into, from, length);
    if (count > 0) {
      midLine = into[from + count - 1] != '\n' && into[from + count - 1] != '\r';
    }
    return count;
  }

  @Override
  protected void afterRead(int count) {
    chars += count;
    if (chars > MOST_CHARS) {
      throw file.bad(
          line + 1,
          "a record is longer than the limit of a million characters. Is a quote left open?");
    }
  }
}
