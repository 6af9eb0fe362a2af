package dev.perfquet.formats.imports.input;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.perfquet.formats.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

/// Streams JSON within limits, and words its faults for the user.
public final class JsonInput {
  private static final int MOST_FIELDS = 1_000;

  /// Profilers print JSON by hand, and leave names unescaped and `NaN` bare.
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
              JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER,
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(200).maxStringLength(1 << 20).build())
          .build();

  @FunctionalInterface
  public interface Reader {
    void read(JsonParser json) throws IOException;
  }

  private JsonInput() {}

  public static void read(Input file, InputStream in, Reader reader) throws IOException {
    try (JsonParser json = FACTORY.createParser(in)) {
      try {
        reader.read(json);
      } catch (JsonProcessingException e) {
        String cause = String.valueOf(e.getOriginalMessage());
        throw bad(
            file,
            json,
            e instanceof JsonEOFException || cause.contains("end-of-input")
                ? "the JSON ends too early, so the file was cut short. Copy or export it again"
                : "cannot read this JSON: "
                    + cause
                        .replaceAll("(?s), from `.*", ")")
                        .replaceAll("(?s)\n.*| \\(for \\w+ starting.*", ""));
      }
    }
  }

  public static BadInputException bad(Input file, JsonParser json, String cause) {
    return file.bad(json.currentLocation().getLineNr(), cause);
  }

  /// Reads the object that has just begun, and returns those of its values that are not nested,
  /// null or empty.
  public static Map<String, String> scalars(JsonParser json) throws IOException {
    Map<String, String> values = new HashMap<>();
    if (json.currentToken() == JsonToken.START_OBJECT) {
      while (json.nextFieldName() instanceof String field) {
        json.nextToken();
        if (json.getValueAsString() instanceof String value
            && !value.isEmpty()
            && values.size() < MOST_FIELDS) {
          values.put(field, value);
        }
        json.skipChildren();
      }
    }
    return values;
  }
}
