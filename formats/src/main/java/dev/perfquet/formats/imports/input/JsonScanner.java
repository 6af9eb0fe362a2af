package dev.perfquet.formats.imports.input;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.table.Cells;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Walks a large JSON file without allocating.
///
/// Most of a trace is of no use. Jackson makes tokens of it all the same, where this passes over it
/// looking only at quotes and brackets. What is skipped is therefore not checked any further.
public final class JsonScanner {
  private static final int MOST_TOKEN_BYTES = 1 << 20;
  private static final int MOST_DEPTH = 200;
  private static final int MOST_FIELDS = 1_000;
  private static final int MOST_CACHED_BYTES = 4_096;
  private static final int CACHE_BITS = 12;
  private static final int READ_BYTES = 1 << 17;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;

  /// Profilers print JSON by hand, and escape little.
  private static final class Escapes {
    static final JsonFactory PARSERS =
        JsonFactory.builder()
            .enable(
                JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
                JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
            .build();
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Cached(long hash, byte[] bytes, String text) {}

  private final Input file;
  private final InputStream in;
  private final @Nullable Cached[] cache = new Cached[1 << CACHE_BITS];

  /// A quote follows the data, so that loops need not watch for its end. Words are read past that.
  private final byte[] bytes = new byte[MOST_TOKEN_BYTES + READ_BYTES + 2 * Long.BYTES];

  private int at;
  private int limit;
  private long discarded;

  /// The last string or number, without its quotes.
  private int from;

  private int to;

  public JsonScanner(Input file, InputStream in) throws IOException {
    this.file = file;
    this.in = in;
    refill(0);
    if (bytes[0] == (byte) 0xff || bytes[0] == (byte) 0xfe) {
      throw file.bad(
          "it is in UTF-16, and JSON must be in UTF-8. Import the trace as it was exported");
    }
    at = bytes[0] == (byte) 0xef && limit >= 3 ? 3 : 0;
  }

  /// Drops what is before `keep`, reads more, and returns whether there was any.
  private boolean refill(int keep) throws IOException {
    if (limit - keep > MOST_TOKEN_BYTES) {
      throw bad("a string or number is longer than the limit of 1 MiB");
    }
    System.arraycopy(bytes, keep, bytes, 0, limit - keep);
    discarded += keep;
    at -= keep;
    limit -= keep;
    int count = in.readNBytes(bytes, limit, READ_BYTES);
    limit += count;
    bytes[limit] = '"';
    return count > 0;
  }

  private BadInputException cutShort() throws IOException {
    return bad("the JSON ends too early, so the file was cut short. Copy or export it again");
  }

  /// Returns whether only white space is left.
  public boolean ended() throws IOException {
    do {
      int i = at;
      while ((bytes[i] & 0xff) <= ' ') {
        i++;
      }
      at = i;
    } while (at == limit && refill(at));
    return at == limit;
  }

  /// Returns the next byte that is not white space, without moving past it.
  public int peek() throws IOException {
    byte[] text = bytes;
    int i = at;
    while ((text[i] & 0xff) <= ' ') {
      i++;
    }
    at = i;
    if (i == limit && ended()) {
      throw cutShort();
    }
    return text[at];
  }

  /// Moves past `mark` if it is next, as into an object or list.
  public boolean take(char mark) throws IOException {
    boolean next = peek() == mark;
    at += next ? 1 : 0;
    return next;
  }

  /// Returns whether an object or list has another entry, or else moves past its `close`.
  public boolean more(char close) throws IOException {
    int next = peek();
    if (next == ',') {
      at++;
      next = peek();
    }
    at += next == close ? 1 : 0;
    return next != close;
  }

  public String key() throws IOException {
    if ((bytes[at] != '"' || at == limit) && peek() != '"') {
      throw unexpected("a name in quotes");
    }
    string();
    String key = token();
    if (!take(':')) {
      throw unexpected("a colon");
    }
    return key;
  }

  private static long marks(long word, char mark) {
    long same = word ^ (EACH_BYTE * mark);
    return (same - EACH_BYTE) & ~same & (EACH_BYTE << 7);
  }

  /// Returns the place of the first marked byte. `import` runs without the optimising compiler, and
  /// so without an instruction for counting zeros.
  private static int first(long marks) {
    return (int) ((((marks & -marks) >>> 7) * 0x0001020304050607L) >>> 56);
  }

  private void string() throws IOException {
    int i = at + 1;
    while (true) {
      long word = (long) WORDS.get(bytes, i);
      long found = marks(word, '"') | marks(word, '\\') | marks(word, '\n');
      if (found == 0) {
        i += Long.BYTES;
        continue;
      }
      i += first(found);
      if (bytes[i] == '"' && i < limit) {
        from = at + 1;
        to = i;
        at = i + 1;
        return;
      }
      i = pastOddity(i);
    }
  }

  /// Deals with an escape, a line's end or the buffer's end in a string, and returns where to go
  /// on.
  private int pastOddity(int i) throws IOException {
    if (bytes[i] == '\n') {
      throw bad("a string is not closed on its line, so the JSON is damaged");
    }
    if (i + 1 < limit) {
      return i + 2;
    }
    int into = i - at;
    if (!refill(at)) {
      throw cutShort();
    }
    return into;
  }

  /// Moves past a value, and returns whether it was a string, number or word, which is then the
  /// token.
  private boolean value() throws IOException {
    int first = peek();
    if (first == '"') {
      string();
      return true;
    }
    if (first == '{' || first == '[') {
      at++;
      leave();
      return false;
    }
    int i = at;
    while (true) {
      while ((bytes[i] > ',' && bytes[i] != '}' && bytes[i] != ']') || bytes[i] == '+') {
        i++;
      }
      if (i < limit) {
        break;
      }
      i -= at;
      if (!refill(at)) {
        throw cutShort();
      }
    }
    if (i == at) {
      throw unexpected("a value");
    }
    from = at;
    to = i;
    at = i;
    return true;
  }

  public void skip() throws IOException {
    value();
  }

  /// Moves past the rest of the object or list that it is in.
  public void leave() throws IOException {
    int depth = 1;
    int i = at;
    while (depth > 0) {
      // Square and curly brackets differ in one bit.
      long word = (long) WORDS.get(bytes, i);
      long folded = word | (EACH_BYTE * ' ');
      long found = marks(word, '"') | marks(folded, '{') | marks(folded, '}');
      if (found == 0) {
        i += Long.BYTES;
        continue;
      }
      at = i + first(found);
      if (at == limit) {
        peek();
      } else if (bytes[at] == '"') {
        string();
      } else {
        depth += (bytes[at++] | ' ') == '{' ? 1 : -1;
        if (depth > MOST_DEPTH) {
          throw bad("its nesting depth is past the limit of " + MOST_DEPTH);
        }
      }
      i = at;
    }
  }

  /// Reads a value as text. Returns null for a nested one, and for `null`.
  public @Nullable String text() throws IOException {
    boolean isNull = peek() == 'n';
    return value() && !isNull ? token() : null;
  }

  /// Reads a number, in quotes or not, times ten to the `shift`. Anything else is [Cells#NULL].
  public long number(int shift) throws IOException {
    return value() && bytes[from] <= '9' && bytes[from] >= '-'
        ? Decimals.scaled(bytes, from, to, shift)
        : Cells.NULL;
  }

  /// Returns the last string, number or word that was read. One that was seen lately costs no
  /// allocation.
  public String token() throws IOException {
    int length = to - from;
    long hash =
        length < Long.BYTES
            ? (long) WORDS.get(bytes, from) & ~(-1L << (8 * length))
            : length + (long) WORDS.get(bytes, to - Long.BYTES);
    // Kernels' names run to kilobytes and differ anywhere.
    for (int i = from; i + Long.BYTES < to; i += Long.BYTES) {
      hash = hash * 31 + (long) WORDS.get(bytes, i);
    }
    int slot = (int) (((hash ^ (hash >>> 29)) * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - CACHE_BITS));
    Cached known = cache[slot];
    // The hash of a short token is the token itself.
    return known != null
            && known.hash == hash
            && known.bytes.length == length
            && (length <= Long.BYTES || Arrays.equals(known.bytes, 0, length, bytes, from, to))
        ? known.text
        : decode(slot, hash);
  }

  private String decode(int slot, long hash) throws IOException {
    String text = new String(bytes, from, to - from, UTF_8);
    if (text.contains("\\")) {
      try (JsonParser parser = Escapes.PARSERS.createParser('"' + text + '"')) {
        text = Objects.requireNonNull(parser.nextTextValue());
      } catch (IOException e) {
        throw bad("a string has an escape that is not valid");
      }
    }
    // A short one is often a key, which a switch then matches without comparing its characters.
    text = to - from <= Long.BYTES ? text.intern() : text;
    cache[slot] =
        to - from > MOST_CACHED_BYTES
            ? null
            : new Cached(hash, Arrays.copyOfRange(bytes, from, to), text);
    return text;
  }

  /// Reads an object, and returns those of its values that are not nested, null or empty.
  public Map<String, String> scalars() throws IOException {
    Map<String, String> values = new HashMap<>();
    if (!take('{')) {
      skip();
      return values;
    }
    while (more('}')) {
      String key = key();
      if (text() instanceof String value && !value.isEmpty() && values.size() < MOST_FIELDS) {
        values.put(key, value);
      }
    }
    return values;
  }

  public BadInputException unexpected(String wanted) throws IOException {
    return bad(
        "the JSON has "
            + Input.quote(
                new String(bytes, at, Math.min(20, limit - at), UTF_8)
                    .lines()
                    .findFirst()
                    .orElse(""))
            + " where "
            + wanted
            + " belongs");
  }

  /// Lines are counted only now, by reading the file again.
  public BadInputException bad(String cause) throws IOException {
    long line = 1;
    try (InputStream again = file.open()) {
      byte[] block = new byte[READ_BYTES];
      for (long left = discarded + at; left > 0; left -= READ_BYTES) {
        int count = again.readNBytes(block, 0, (int) Math.min(left, READ_BYTES));
        for (int i = 0; i < count; i++) {
          line += block[i] == '\n' ? 1 : 0;
        }
      }
    }
    return file.bad(line, cause);
  }
}
