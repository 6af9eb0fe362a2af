package dev.perfquet.cli;

import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of a command that prints a result.
final class Output {
  enum Format {
    TEXT,
    JSON
  }

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      order = 90,
      description = "text (the default) or json.")
  Format format = Format.TEXT;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      order = 91,
      description = "Write the result to FILE.")
  @Nullable Path file;

  void write(Supplier<String> text, Supplier<String> json) {
    Console.result((format == Format.JSON ? json : text).get(), file);
  }
}
