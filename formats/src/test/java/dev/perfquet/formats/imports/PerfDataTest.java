package dev.perfquet.formats.imports;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.perf.PerfAbi;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Modules;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Switches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PerfDataTest {
  @TempDir Path folder;
  Imports imports;

  @BeforeEach
  void makeStore() {
    imports = new Imports(folder);
  }

  private static Path corpus(String name) {
    return Imports.corpus("public/perf-data/" + name + ".data");
  }

  private static Map<String, Long> samples(Imports.Run run) {
    return run.show(Samples.TABLE, Samples.EVENT).stream()
        .collect(Collectors.groupingBy(event -> event, Collectors.counting()));
  }

  @Test
  void samplesPerEventEqualPerfs() throws IOException {
    List<Input> answers =
        Input.under(Imports.corpus("public/perf-data")).stream()
            .filter(file -> file.shown().endsWith(".stats.txt"))
            .toList();
    assertThat(answers).isNotEmpty();
    for (Input stats : answers) {
      // For a pipe, perf 6.1 makes up a name where a newer perf stored one.
      Map<String, Long> expected =
          Pattern.compile("(?m)^(\\S+) stats:\\s+SAMPLE events: +(\\d+)")
              .matcher(Files.readString(stats.path()).replace("cycles:uH", "cycles:u"))
              .results()
              .collect(
                  Collectors.toMap(found -> found.group(1), found -> Long.valueOf(found.group(2))));
      Imports.Run run = imports.one(Path.of(stats.shown().replace(".stats.txt", "")));
      assertThat(samples(run)).as(stats.shown()).isEqualTo(expected);
      assertThat(run.info().text(Runs.STATUS)).as(stats.shown()).isEqualTo(Runs.COMPLETE);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "mstange-sleep,7",
    "mstange-sleep.compressed.pipe,8",
    "mstange-sleep.compressed2.pipe,7"
  })
  void filesNewerThanPerfItselfAreRead(String name, int count) {
    Imports.Run run = imports.one(corpus(name));
    assertThat(run.rows(Samples.TABLE)).hasSize(count);
    assertThat(run.show(Runs.TABLE, Runs.STATUS, Runs.PROGRAM)).containsExactly("complete sleep");
  }

  @Test
  void lossThrottlingSwitchesAndStacksAreKept() {
    assertThat(
            imports.one(corpus("quipper-throttle-3.8")).rows(Incidents.TABLE).stream()
                .mapToLong(row -> row.number(Incidents.COUNT))
                .sum())
        .isEqualTo(68);
    assertThat(
            imports.one(corpus("quipper-lost_samples-4.4")).show(Incidents.TABLE, Incidents.KIND))
        .containsExactly("lost", "lost");
    Imports.Run switching = imports.one(corpus("quipper-ctx_switch_namespaces-4.14"));
    assertThat(switching.show(Switches.TABLE, Switches.KIND)).contains("in", "blocked");
    assertThat(switching.info().map(Runs.SETTINGS))
        .as("its switches name no CPU")
        .doesNotContainKey(Runs.HAS_SWITCHES);
    Imports.Run stacks = imports.one(corpus("quipper-callgraph-3.8"));
    assertThat(stacks.rows(Samples.TABLE))
        .allMatch(sample -> sample.has(Samples.STACK_ID))
        .anyMatch(
            sample -> "[kernel]".equals(sample.text(Samples.MODULE)) && sample.has(Samples.OFFSET));
    assertThat(stacks.show(Samples.TABLE, Samples.SYMBOL))
        .as("this host's binaries are other builds")
        .containsOnly("null");
    assertThat(stacks.rows(Modules.TABLE)).anyMatch(module -> module.has(Modules.BUILD_ID));
  }

  @Test
  void aKilledPerfsFileGivesItsWholeRecords() throws IOException {
    ByteBuffer file =
        ByteBuffer.wrap(Files.readAllBytes(corpus("quipper-callgraph-3.8"))).order(LITTLE_ENDIAN);
    int at = (int) file.getLong(40);
    for (int seen = 0; seen < 1000; at += PerfAbi.size(file, at)) {
      seen += PerfAbi.type(file, at) == PerfAbi.RECORD_SAMPLE ? 1 : 0;
    }
    Imports.Run run =
        imports.one(imports.write("killed", Arrays.copyOf(file.putLong(48, 0).array(), at + 12)));
    assertThat(samples(run)).isEqualTo(Map.of("cycles", 1000L));
    assertThat(run.info().text(Runs.STATUS)).isEqualTo(Runs.INTERRUPTED);
  }

  @Test
  void schedulerTracepointsBecomeSwitches() {
    Imports.Run run = imports.one(imports.write("sched", PipedPerf.scheduling()));
    assertThat(
            run.show(
                Switches.TABLE,
                Switches.TIME_NS,
                Switches.CPU,
                Switches.TID,
                Switches.KIND,
                Switches.OTHER_TID))
        .containsExactly(
            "0 2 11 woken null",
            "200 2 10 preempted 11",
            "200 2 11 in 10",
            "900 2 11 blocked 10",
            "900 2 10 in 11");
    assertThat(samples(run)).isEqualTo(Map.of("sched:sched_switch", 2L, "sched:sched_wakeup", 1L));
    assertThat(run.info().map(Runs.SETTINGS)).containsKey(Runs.HAS_SWITCHES);
  }

  @Test
  void aLeadersSampleCountsForEachMemberThatMoved() {
    long group = PerfAbi.FORMAT_GROUP | PerfAbi.FORMAT_ID;
    byte[] file =
        new PipedPerf()
            .event(0, 0, PerfAbi.SAMPLE_READ, group, 1)
            .event(0, 1, PerfAbi.SAMPLE_READ, group, 2)
            .sample(1, 5, 10, 2, 100, 1, 40, 2)
            .sample(1, 5, 20, 2, 250, 1, 40, 2)
            .bytes();
    assertThat(
            imports
                .one(imports.write("group", file))
                .show(Samples.TABLE, Samples.EVENT, Samples.PERIOD))
        .containsExactly("cycles:HG 100", "instructions:HG 40", "cycles:HG 150");
  }

  @Test
  void aLossThatPerfRepeatsInItsTallyCountsOnce() {
    byte[] file =
        new PipedPerf()
            .event(1, 0, 0, 0, 1)
            .sample(1, 5, 10)
            .record(PerfAbi.RECORD_LOST, 0, 1, 30, 5, 50, 1, 2)
            .record(PerfAbi.RECORD_LOST_SAMPLES, 0, 34, 0, 0, 1, 0)
            .bytes();
    assertThat(
            imports
                .one(imports.write("lost", file))
                .show(Incidents.TABLE, Incidents.TIME_NS, Incidents.DURATION_NS, Incidents.COUNT))
        .containsExactly("0 40 30", "40 0 4");
  }

  @Test
  void aRingThatOverwritesItselfIsALossOfUnknownSize() {
    byte[] file = new PipedPerf().event(1, 0, 0, 0, 1).sample(1, 5, 700).bytes();
    assertThat(imports.one(imports.write("whole", file)).rows(Incidents.TABLE)).isEmpty();
    int flagsAt = 16 + 8 + 40;
    file[flagsAt + 3] |= 1 << 3;
    assertThat(
            imports
                .one(imports.write("newest", file))
                .show(Incidents.TABLE, Incidents.KIND, Incidents.COUNT))
        .containsExactly("lost null");
  }

  @Test
  void mergedFilesShareOneClock() {
    Imports.Run run =
        imports.merged(
            imports.write("a", new PipedPerf().event(1, 0, 0, 0, 1).sample(1, 5, 700).bytes()),
            imports.write("b", new PipedPerf().event(1, 1, 0, 0, 1).sample(1, 6, 500).bytes()));
    assertThat(run.show(Samples.TABLE, Samples.TIME_NS, Samples.PID, Samples.EVENT))
        .containsExactly("0 6 task-clock:HG", "200 5 cpu-clock:HG");
  }

  @Test
  void whatCannotBeReadIsRefused() {
    assertThat(imports.refusal(imports.write("big", "2ELIFREP" + "\0".repeat(200))))
        .contains("big-endian");
    assertThat(
            imports.refusal(
                imports.write(
                    "short",
                    new PipedPerf()
                        .event(1, 0, 0, 0, 1)
                        .record(PerfAbi.RECORD_SAMPLE, 0, 1)
                        .bytes())))
        .contains("damaged near byte 96", "too short");
  }
}
