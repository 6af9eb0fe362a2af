package dev.perfquet.reports;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.perfquet.analyzer.finding.Words;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Builds and writes the JSON documents of every command.
public final class Json {
  private static final int FORMAT_VERSION = 1;

  private final Map<String, @Nullable Object> members = new LinkedHashMap<>();

  /// Starts a top-level object.
  public static Json document() {
    return new Json().put("format_version", FORMAT_VERSION);
  }

  public Json put(String name, @Nullable Object value) {
    members.put(name, plain(value));
    return this;
  }

  public Json putAll(Map<String, ? extends @Nullable Object> values) {
    values.forEach(this::put);
    return this;
  }

  /// A count is written without an exponent, and a ratio that has no value as null.
  private static @Nullable Object plain(@Nullable Object value) {
    return switch (value) {
      case Json object -> object.members;
      case List<?> list -> list.stream().<@Nullable Object>map(Json::plain).toList();
      case Enum<?> constant -> Words.label(constant);
      case Double real when !Double.isFinite(real) -> null;
      case Double real when real == Math.rint(real) && Math.abs(real) < 0x1p63 -> real.longValue();
      case null, default -> value;
    };
  }

  public String render() {
    return write(JSON.std.with(JSON.Feature.PRETTY_PRINT_OUTPUT), members) + "\n";
  }

  /// Returns an object, list or map on one line, with no spaces.
  public static String compact(Object value) {
    return write(JSON.std, Objects.requireNonNull(plain(value)));
  }

  private static String write(JSON style, Object value) {
    try {
      return style.with(JSON.Feature.WRITE_NULL_PROPERTIES).asString(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
