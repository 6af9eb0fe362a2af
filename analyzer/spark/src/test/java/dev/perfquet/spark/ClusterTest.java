package dev.perfquet.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.store.Store;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The packaged job on a real master and two workers, all on loopback.
@Tag("slow")
class ClusterTest {
  private static final Path ROOT = Path.of(System.getProperty("perfquet.root"));
  private static final String LOOPBACK = "127.0.0.1";

  /// The jars of the test's class path that a Spark installation lacks.
  private static final Pattern OURS =
      Pattern.compile("perfquet-|agrona|jackson-jr|picocli|jte-|commons-(statistics|csv)");

  @TempDir Path folder;
  private final List<Process> started = new ArrayList<>();

  @AfterEach
  void stop() {
    started.forEach(ClusterTest::kill);
  }

  private static void kill(Process process) {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  private Process start(String name, List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve(name + ".log").toFile());
    builder
        .environment()
        .putAll(
            Map.of(
                "SPARK_HOME",
                folder.toString(),
                "SPARK_SCALA_VERSION",
                "2.13",
                "SPARK_LOCAL_IP",
                LOOPBACK,
                "SPARK_LOCAL_HOSTNAME",
                LOOPBACK,
                "SPARK_LOCAL_DIRS",
                folder.toString(),
                "JAVA_HOME",
                System.getProperty("java.home")));
    started.add(builder.start());
    return started.getLast();
  }

  private Process spark(String name, String main, String arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx1g",
                "-Dspark.ui.enabled=false",
                "-Dspark.master.rest.enabled=false",
                "-cp",
                folder + "/jars/*"));
    command.addAll(List.of(org.apache.spark.launcher.JavaModuleOptions.defaultModuleOptionArray()));
    command.add("org.apache.spark.deploy." + main);
    command.addAll(List.of(arguments.split(" ", -1)));
    return start(name, command);
  }

  private String log(String name) {
    try {
      return Files.readString(folder.resolve(name + ".log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void await(String name, BooleanSupplier condition) throws InterruptedException {
    for (int waits = 0; !condition.getAsBoolean(); waits++) {
      assertThat(waits < 6_000 && started.getLast().isAlive())
          .withFailMessage(() -> log(name))
          .isTrue();
      Thread.sleep(50);
    }
  }

  private void install() throws Exception {
    Process build =
        start(
            "build",
            List.of(
                "mvn",
                "-B",
                "-q",
                "-f",
                ROOT.toString(),
                "-Pspark",
                "-pl",
                "analyzer/spark",
                "-am",
                "-Dmaven.test.skip",
                "package"));
    assertThat(build.waitFor()).withFailMessage(() -> log("build")).isZero();
    Path jars = Files.createDirectory(folder.resolve("jars"));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path jar = Path.of(entry);
      if (entry.endsWith(".jar") && !OURS.matcher(jar.getFileName().toString()).lookingAt()) {
        Files.copy(jar, jars.resolve(jar.getFileName()));
      }
    }
    java.util.spi.ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(
            System.out,
            System.err,
            "cf",
            jars.resolve("far.jar").toString(),
            "-C",
            Path.of(FarFileSystem.class.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString(),
            FarFileSystem.class.getName().replace('.', '/') + ".class");
  }

  @Test
  void aThousandRunsGiveExactlyTheLocalFindingsThoughAWorkerIsKilledMidway() throws Exception {
    install();
    PlantedFleet fleet = PlantedFleet.of(folder.resolve("store"), 1_000);
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    String master = "spark://" + LOOPBACK + ":" + port;
    spark("master", "master.Master", "--host " + LOOPBACK + " --port " + port + " --webui-port 0");
    await("master", () -> log("master").contains("ALIVE"));
    List<Process> workers = new ArrayList<>();
    for (String name : List.of("first", "second")) {
      workers.add(
          spark(
              name,
              "worker.Worker",
              "--host "
                  + LOOPBACK
                  + " --webui-port 0 --cores 1 --memory 1g --work-dir "
                  + folder.resolve(name)
                  + " "
                  + master));
      await(name, () -> log(name).contains("Successfully registered"));
    }

    Process job =
        spark(
            "job",
            "SparkSubmit",
            "--master "
                + master
                + " --conf spark.driver.host="
                + LOOPBACK
                + " --conf spark.driver.bindAddress="
                + LOOPBACK
                + " --conf spark.scheduler.minRegisteredResourcesRatio=1 --conf "
                + FarFileSystem.SETTING
                + "="
                + FarFileSystem.class.getName()
                + " "
                + ROOT.resolve("build/perfquet-spark.jar")
                + " far://"
                + fleet.root()
                + " -o report.txt");
    File findings = fleet.root().resolve("findings/date=1970-01-01").toFile();
    await("job", () -> findings.list().length > 400);
    kill(workers.getFirst());
    assertThat(findings.list().length).isLessThan(1_000);

    assertThat(job.waitFor(5, TimeUnit.MINUTES) && job.exitValue() == 0)
        .withFailMessage(() -> log("job"))
        .isTrue();
    assertThat(log("job")).contains("Lost executor");
    assertThat(fleet.saved()).isEqualTo(fleet.expected());
    assertThat(fleet.root().resolve("_work")).isEmptyDirectory();
    assertThat(Store.open(fleet.root()).verify().damage()).isEmpty();
    String report = Files.readString(folder.resolve("report.txt"));
    System.out.println(report);
    assertThat(report).containsPattern("h3 +job +wall_ns").containsPattern("host +h5 +125 +125");
  }
}
