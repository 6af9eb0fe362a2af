package dev.perfquet.cli;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/// The base of tests that drive the launcher.
abstract class EndToEnd {
  private static Map<String, String> doctor;

  @TempDir Path folder;
  Cli cli;

  @BeforeEach
  void makeCli() {
    cli = new Cli(folder);
  }

  /// Skips the test unless `doctor` finds a topic, such as `recording` or `kernel mode`, in order.
  void need(String topic) {
    assumeTrue(has(topic), "this host lacks: " + topic);
  }

  boolean has(String topic) {
    if (doctor == null) {
      doctor =
          cli.run("doctor", "--format", "json")
              .ok()
              .json()
              .get("checks")
              .valueStream()
              .collect(
                  Collectors.toMap(
                      line -> line.get("topic").asText(), line -> line.get("state").asText()));
    }
    return "ok".equals(doctor.get(topic));
  }

  /// Describes CPUs 0 and 1 as two core types, whose events are the software task clock under other
  /// names.
  void pretendHybrid() {
    cli.shell(
            """
        cpu=0
        for pmu in pmus/cpu_core pmus/cpu_atom; do
          mkdir -p $pmu/events && echo 1 > $pmu/type && echo $((cpu++)) > $pmu/cpus && echo config=1 > $pmu/events/everywhere
        done
        echo config=1 > pmus/cpu_core/events/big-only""")
        .ok();
    cli.environment.put("PERFQUET_JAVA_OPTS", "-Dperfquet.pmus=" + folder.resolve("pmus"));
  }

  static void needRoot() {
    assumeTrue(System.getProperty("user.name").equals("root"), "this test needs root");
  }

  void needProgram(String name) {
    assumeTrue(cli.shell("command -v " + name).status() == 0, name + " is not installed");
  }
}
