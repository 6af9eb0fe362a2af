package dev.perfquet.recorder.perf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.table.Counters;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CountingTest {
  private static final long SECOND = 1_000_000_000;

  @Test
  void aMultiplexedCountIsScaledAndMarkedAndADeadOneIsNull() {
    assertThat(Tally.of(100, SECOND, SECOND))
        .extracting(Tally::value, Tally::status)
        .containsExactly(100.0, Counters.COUNTED);
    assertThat(Tally.of(100, SECOND, SECOND / 4))
        .extracting(Tally::value, Tally::status)
        .containsExactly(400.0, Counters.ESTIMATED);
    assertThat(Tally.of(0, SECOND, 0))
        .extracting(Tally::value, Tally::status)
        .containsExactly(null, Counters.NOT_COUNTED);
    assertThat(Tally.of(-5, SECOND, SECOND))
        .extracting(Tally::value, Tally::status)
        .containsExactly(null, Counters.IMPLAUSIBLE);
    assertThat(Tally.of(0, 0, 0))
        .as("asleep")
        .extracting(Tally::value, Tally::status)
        .containsExactly(0.0, Counters.COUNTED);
  }

  @Test
  void coreTypesAreSummedWithoutScalingEachToTheWholeRun() {
    Tally big =
        Tally.onCoreType(
            new EventFd.Reading(2700, SECOND, SECOND * 9 / 10, 0), SECOND * 9 / 10 + 20_000, true);
    Tally little =
        Tally.onCoreType(new EventFd.Reading(200, SECOND, SECOND / 10, 0), SECOND / 10, true);
    assertThat(big.plus(little))
        .extracting(Tally::value, Tally::status)
        .containsExactly(2900.0, Counters.COUNTED);
    Tally multiplexed =
        Tally.onCoreType(new EventFd.Reading(100, SECOND, SECOND / 20, 0), SECOND / 10, true);
    assertThat(big.plus(multiplexed))
        .extracting(Tally::value, Tally::status)
        .containsExactly(2900.0, Counters.ESTIMATED);
  }

  @Test
  void calibrationPassesASoundPmuAndCatchesNonsense() {
    assertThat(new Calibration(10_180_000, 5_400_000).fault()).isNull();
    assertThat(new Calibration(0, 5_400_000).fault()).contains("0 instructions");
    assertThat(new Calibration(1L << 47, 5_400_000).fault()).contains("instructions");
    assertThat(new Calibration(10_180_000, 12).fault()).contains("12 cycles");
  }

  @Test
  void calibrationIsMeasuredOncePerBoot(@TempDir Path folder) {
    AtomicInteger measured = new AtomicInteger();
    Supplier<Calibration> measure = () -> new Calibration(measured.incrementAndGet(), 1);
    Path cache = folder.resolve("perfquet/calibration");
    assertThat(
            Stream.of("boot-1", "boot-1", "boot-2")
                .map(boot -> Calibration.cached(cache, boot, measure).instructions()))
        .containsExactly(1L, 1L, 2L);
  }
}
