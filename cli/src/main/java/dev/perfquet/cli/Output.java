package dev.perfquet.cli;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.BadInputException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of a command that prints a result.
final class Output {
  enum Format {
    TEXT(".txt"),
    JSON(".json"),
    MARKDOWN(".md"),
    HTML(".html"),
    CSV(".csv"),
    JUNIT(".xml");

    private final String extension;

    Format(String extension) {
      this.extension = extension;
    }

    static Format named(String name) {
      return Stream.of(values())
          .filter(format -> format.name().equalsIgnoreCase(name))
          .findFirst()
          .orElseThrow(
              () ->
                  new BadInputException(
                      "'" + name + "' is not a format: give " + list(List.of(values()))));
    }

    private static String list(Collection<Format> formats) {
      return formats.stream()
          .sorted()
          .map(Words::label)
          .collect(Collectors.joining(", "))
          .replaceFirst(", (\\w+)$", " or $1");
    }
  }

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      order = 90,
      description =
          "text or json; for some commands markdown, html, csv or junit. Default: as FILE's name ends, or else text.")
  @Nullable String format;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      order = 91,
      description = "Write the result to FILE.")
  @Nullable Path file;

  /// Returns the format that was asked for, and refuses one that the command lacks.
  Format format(Set<Format> offered) {
    if (format == null) {
      return offered.stream()
          .filter(each -> String.valueOf(file).endsWith(each.extension))
          .findFirst()
          .orElse(Format.TEXT);
    }
    if (!offered.contains(Format.named(format))) {
      throw new BadInputException(
          "this command has no " + format + " format: give --format " + Format.list(offered));
    }
    return Format.named(format);
  }

  void write(Supplier<String> text, Supplier<String> json) {
    write(Map.of(Format.TEXT, text, Format.JSON, json));
  }

  void write(Map<Format, Supplier<String>> renderers) {
    Console.result(Objects.requireNonNull(renderers.get(format(renderers.keySet()))).get(), file);
  }
}
