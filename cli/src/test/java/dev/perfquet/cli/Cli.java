package dev.perfquet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Runs the real launcher in a folder of its own, as a user would.
final class Cli {
  static final Path ROOT = Path.of(System.getProperty("perfquet.root"));
  static final String LAUNCHER = ROOT.resolve("perfquet").toString();

  private static final long LIMIT_SECONDS = 300;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final AtomicInteger STARTED = new AtomicInteger();

  record Result(int status, String out, String err) {
    /// Asserts that the command succeeded.
    Result ok() {
      assertThat(status).as("exit status; stderr: %s", err).isZero();
      return this;
    }

    /// Returns the lines of the form `NAME NUMBER`.
    Map<String, Long> figures() {
      return out.lines()
          .filter(line -> line.matches("\\S+ -?\\d+"))
          .map(line -> line.split(" ", 2))
          .collect(
              Collectors.toMap(
                  pair -> pair[0], pair -> Long.valueOf(pair[1]), (first, _) -> first));
    }

    JsonNode json() {
      try {
        return JSON.readTree(out);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /// A command that is running. Its output goes to files, so it never blocks on a pipe.
  record Running(Process process, Path out, Path err) implements AutoCloseable {
    Result await() {
      try {
        assertThat(process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS))
            .as("the command ends")
            .isTrue();
        return new Result(process.exitValue(), read(out), read(err));
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public void close() {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  final Path folder;
  final Path store;
  final Map<String, String> environment = new HashMap<>();

  Cli(Path folder) {
    this.folder = folder;
    this.store = folder.resolve("perfquet-data");
  }

  /// Returns a public test file, or skips the test if the corpus is absent.
  static Path corpus(String path) {
    Path file = ROOT.resolve("../shared/corpus").resolve(path).normalize();
    assumeTrue(Files.exists(file), "the corpus is not beside the checkout");
    return file;
  }

  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /// Runs `perfquet` with the arguments.
  Result run(String... arguments) {
    return exec(join(List.of(LAUNCHER), arguments));
  }

  Running start(String... arguments) {
    return spawn(join(List.of(LAUNCHER), arguments));
  }

  /// Runs a bash script, in which `$PQ` is the launcher.
  Result shell(String script) {
    return exec("bash", "-c", script);
  }

  Result exec(String... command) {
    try (Running running = spawn(command)) {
      return running.await();
    }
  }

  Running spawn(String... command) {
    Path out = folder.resolve(".out" + STARTED.incrementAndGet());
    Path err = folder.resolve(".err" + STARTED.incrementAndGet());
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectInput(new File("/dev/null"))
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("PERFQUET_"));
    builder.environment().put("PQ", LAUNCHER);
    builder.environment().putAll(environment);
    try {
      return new Running(builder.start(), out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String[] join(List<String> first, String... rest) {
    return Stream.concat(first.stream(), Stream.of(rest)).toArray(String[]::new);
  }

  /// Returns the JSON report of the run added last.
  JsonNode report(String... options) {
    return run(join(List.of("report", "--format", "json"), options)).ok().json().get("runs").get(0);
  }

  static List<JsonNode> findings(JsonNode report, String check) {
    return report
        .get("findings")
        .valueStream()
        .filter(finding -> finding.get("check").asText().equals(check))
        .toList();
  }

  /// Returns the messages of a report's warnings and errors.
  static List<String> problems(JsonNode report) {
    return report
        .get("findings")
        .valueStream()
        .filter(finding -> !finding.get("severity").asText().equals("info"))
        .map(finding -> finding.get("check").asText() + ": " + finding.get("message").asText())
        .toList();
  }

  /// Opens the run added last.
  StoredRun lastRun() {
    Store opened = Store.open(store);
    return opened.run(opened.runIds().getLast());
  }

  List<Row> rows(Table table) {
    try (StoredRun run = lastRun()) {
      return run.rows(table);
    }
  }

  Row info() {
    try (StoredRun run = lastRun()) {
      return run.info();
    }
  }

  /// Runs a script of `cli/src/test/python` with the Python that `./check` set up.
  Result python(String script, String... arguments) {
    Path python = ROOT.resolve("build/python/bin/python");
    assumeTrue(Files.exists(python), "./check has not installed the Python readers");
    return exec(
        join(
            List.of(
                python.toString(), ROOT.resolve("cli/src/test/python").resolve(script).toString()),
            arguments));
  }

  /// Compiles a program of `cli/src/test/c` into this folder, and returns its path.
  String compile(String source, String... flags) {
    String program = folder.resolve(source.substring(0, source.lastIndexOf('.'))).toString();
    exec(join(
            List.of(
                source.endsWith(".cc") ? "c++" : "cc",
                "-O1",
                "-fno-omit-frame-pointer",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-pthread",
                "-o",
                program,
                ROOT.resolve("cli/src/test/c").resolve(source).toString()),
            flags))
        .ok();
    return program;
  }

  /// Waits until a condition holds.
  static void await(String what, BooleanSupplier condition) {
    long limitNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(LIMIT_SECONDS / 4);
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime()).as("gave up waiting until %s", what).isLessThan(limitNs);
      pause(10);
    }
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
