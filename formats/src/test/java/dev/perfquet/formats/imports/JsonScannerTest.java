package dev.perfquet.formats.imports;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.input.JsonScanner;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonScannerTest {
  @TempDir Path folder;

  /// The text is long enough for every kind of token to lie across a refill of the buffer.
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void readsAndSkipsWhatJacksonWrote(int seed) throws IOException {
    Random random = new Random(seed);
    List<Map<String, Object>> objects = new ArrayList<>();
    for (int i = 0; i < 20_000; i++) {
      Map<String, Object> object = new LinkedHashMap<>();
      object.put(
          "skip", List.of(text(random), Map.of(text(random), List.of(1.5e-9, List.of())), true));
      object.put(text(random) + "k", text(random));
      object.put("n", random.nextLong() >> 1);
      objects.add(object);
    }
    Input file =
        new Input(
            Files.write(
                folder.resolve("j"),
                (seed % 2 == 0 ? JSON.std : JSON.std.with(JSON.Feature.PRETTY_PRINT_OUTPUT))
                    .asBytes(objects)));
    try (InputStream in = file.open()) {
      JsonScanner json = new JsonScanner(file, in);
      assertThat(json.take('[')).isTrue();
      for (Map<String, Object> object : objects) {
        object.remove("skip");
        object.replaceAll((_, value) -> value.toString());
        object.values().remove("");
        assertThat(json.more(']')).isTrue();
        assertThat(json.scalars()).isEqualTo(object);
      }
      assertThat(json.more(']')).isFalse();
      assertThat(json.ended()).isTrue();
    }
  }

  private static String text(Random random) {
    String letters = "ab\"\\{}[],: \né漢";
    return random
        .ints(random.nextInt(20), 0, letters.length())
        .mapToObj(i -> letters.substring(i, i + 1))
        .collect(Collectors.joining());
  }
}
