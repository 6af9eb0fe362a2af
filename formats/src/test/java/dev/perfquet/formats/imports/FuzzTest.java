package dev.perfquet.formats.imports;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Damages sound files at random. Each must import or be refused in a line or two: any other
/// exception fails the test.
class FuzzTest {
  private static final int ROUNDS = Integer.getInteger("perfquet.fuzz.rounds", 200);
  private static final List<String> WORDS =
      List.of(
          "\"",
          ",",
          "\n",
          "-1",
          "1e999999999",
          "99999999999999999999",
          "9223372036854775807",
          "null",
          "[",
          "{",
          "}",
          "]",
          "0",
          ".",
          "\0",
          "/",
          "<not counted>",
          ";");

  @TempDir Path folder;

  static Stream<String> texts() {
    return Stream.of(
        KinetoTest.trace(
            ", 'baseTimeNanoseconds': 1700000000000000000, 'deviceProperties': [{'id': 0, 'name': 'x'}], 'distributedInfo': {'rank': 1}",
            KinetoTest.launchAndKernel(1, 0),
            KinetoTest.event("user_annotation", "a", 1, 1, 90, 50, ""),
            KinetoTest.event("kernel", "_Z1fv", 0, 7, 95.5, 1, "'grid': [1, 2, 3]")),
        GpuCsvTest.GPU_TRACE,
        GpuCsvTest.API_TRACE,
        GpuCsvTest.KERNEL_TRACE,
        PerfStatTest.PLAIN,
        "1.5,S0,8,30,,cpu_core/cycles/,90,90.00,,\n1.5,30,,cpu_core/cycles/,90,90.00,,\n1.5,20,,cpu_atom/cycles/,10,10.00,,\n",
        "{\"interval\" : 1.5, \"cpu\" : \"1\", \"counter-value\" : \"1.5\", \"unit\" : \"msec\", \"event\" : \"task-clock\", \"event-runtime\" : 15, \"pcnt-running\" : 100.00}\n"
            .repeat(2));
  }

  @ParameterizedTest(name = "{index}")
  @org.junit.jupiter.params.provider.MethodSource("texts")
  @Timeout(600)
  void text(String sound) {
    fuzz(sound.getBytes(UTF_8), true);
  }

  @Test
  @Timeout(600)
  void schedulerRecords() {
    fuzz(PipedPerf.scheduling(), false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"quipper-group_desc-4.14", "mstange-sleep.compressed.pipe"})
  @Timeout(600)
  void perfData(String name) throws IOException {
    fuzz(Files.readAllBytes(Imports.corpus("public/perf-data/" + name + ".data")), false);
  }

  private void fuzz(byte[] sound, boolean text) {
    Imports imports = new Imports(folder);
    Random random = new Random(sound.length);
    for (int round = 0; round < ROUNDS; round++) {
      byte[] bytes = sound;
      for (int edits = 1 + random.nextInt(text ? 2 : 8); edits > 0 && bytes.length > 8; edits--) {
        bytes = damage(bytes, random, text);
      }
      Input file = new Input(imports.write("fuzzed", bytes));
      // Never finished, so that no round waits for the disk.
      try (RunWriter writer = Store.create(imports.store).newRun()) {
        Formats.of(file).read(List.of(file), new Destination(writer, folder, _ -> {}));
      } catch (BadInputException e) {
        assertThat(e.getMessage()).startsWith(file.shown()).hasSizeLessThan(500);
      } catch (RuntimeException e) {
        throw new AssertionError(
            "round " + round + (text ? ": " + new String(bytes, UTF_8) : ""), e);
      }
    }
  }

  private static byte[] damage(byte[] sound, Random random, boolean text) {
    int at = random.nextInt(random.nextBoolean() ? sound.length : Math.min(sound.length, 600));
    if (random.nextInt(16) == 0) {
      return Arrays.copyOf(sound, at);
    }
    if (text && random.nextBoolean()) {
      return new StringBuilder(new String(sound, ISO_8859_1))
          .replace(at, at + random.nextInt(6), WORDS.get(random.nextInt(WORDS.size())))
          .toString()
          .getBytes(ISO_8859_1);
    }
    byte[] damaged = sound.clone();
    damaged[at] = (byte) (random.nextBoolean() ? random.nextInt(256) : random.nextInt(-1, 2));
    return damaged;
  }
}
