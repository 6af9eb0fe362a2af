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

  static void needRoot() {
    assumeTrue(System.getProperty("user.name").equals("root"), "this test needs root");
  }

  void needProgram(String name) {
    assumeTrue(cli.shell("command -v " + name).status() == 0, name + " is not installed");
  }
}
