package dev.perfquet.cli;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.analyzer.gate.Unit;
import dev.perfquet.analyzer.retention.Retention;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.store.Pruning;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options that ask for retention.
final class Limits {
  @Option(
      names = "--max-age",
      paramLabel = "TIME",
      order = 80,
      description = "Prune the raw tables of runs older than TIME, such as 14d.")
  @Nullable String age;

  @Option(
      names = "--max-size",
      paramLabel = "SIZE",
      order = 81,
      description =
          "Prune the raw tables of the oldest runs until the store fits in SIZE, such as 10GiB.")
  @Nullable String size;

  /// Returns null if no limit was given.
  @Nullable Retention retention() {
    // Someone who means 500 MB must not lose everything to 500 bytes.
    if (size != null && !size.equals("0") && size.strip().matches("[\\d.]+")) {
      throw new BadInputException(
          "--max-size needs a unit, as in " + size.strip() + "MiB or " + size.strip() + "GiB");
    }
    // Nor must someone who means six months lose all but six minutes.
    if (age != null && age.strip().matches("[\\d.]+\\s*[mM]")) {
      throw new BadInputException(
          "--max-age "
              + age.strip()
              + " could be minutes or months: write minutes as in 30min, and months as in 180d");
    }
    return age == null && size == null
        ? null
        : new Retention(
            age == null ? null : Durations.parse(age),
            size == null ? null : (Long) Math.round(Unit.BYTES.parse(size, "--max-size")));
  }

  static String summary(Retention.Outcome outcome, String verb) {
    return verb
        + " "
        + Words.count(outcome.pruned().size(), "run")
        + ": "
        + Unit.BYTES.format(
            (double) outcome.pruned().stream().mapToLong(Pruning.Candidate::bytes).sum())
        + " of raw tables";
  }
}
