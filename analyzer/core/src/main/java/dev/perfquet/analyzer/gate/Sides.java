package dev.perfquet.analyzer.gate;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.store.Labels;
import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The runs that a comparison uses, once those that would mislead it are set aside.
///
/// The candidate is what is being judged, so any fault in it stops the judgement. A baseline is
/// often a long history, and may lose a minority of faulty runs.
final class Sides {
  /// Ratios are taken over all pairs, so only this many of a side's newest runs are used.
  static final int MOST_RUNS = 1_000;

  final List<String> notes = new ArrayList<>();
  final List<Measured> candidate;
  List<Measured> baseline;

  /// Why no metric can be compared, or null.
  @Nullable String obstacle;

  Sides(List<Measured> baseline, List<Measured> candidate) {
    this.baseline = baseline;
    this.candidate = candidate;
    obstacle = fault("candidate", candidate, Measured::failure);
    if (fault("baseline", baseline, Measured::failure) instanceof String fault) {
      List<Measured> sound = baseline.stream().filter(run -> run.failure() == null).toList();
      // A bench stops at a failure, so what is left of it is not the experiment that was asked for.
      if (2 * sound.size() > baseline.size() && baseline.getLast().label(Labels.BENCH) == null) {
        notes.add("Left out: " + fault + ".");
        this.baseline = sound;
      } else if (obstacle == null) {
        obstacle = fault;
      }
    }
    match("CPU model", run -> run.info().text(Runs.CPU_MODEL));
    match("GPU", Measured::gpuModel);
    match("events", Measured::events);
    if (obstacle == null
        && !baseline.isEmpty()
        && !known(this.baseline, Sides::overhead).equals(known(candidate, Sides::overhead))) {
      notes.add(
          "The sides were recorded with different sampling, switch records or GPU counters, which alone can move the times.");
    }
  }

  private static String overhead(Measured run) {
    Map<String, String> settings = run.info().map(Runs.SETTINGS);
    return Stream.of(
            Runs.HAS_SAMPLES,
            Runs.HAS_STACKS,
            Runs.HAS_SWITCHES,
            Runs.HAS_GPU_COUNTERS,
            Runs.GPU_SERIALIZED)
        .filter(settings::containsKey)
        .toList()
        .toString();
  }

  /// Describes the runs of a side that have a fault, or returns null if none has.
  static @Nullable String fault(
      String side, List<Measured> runs, Function<Measured, @Nullable String> fault) {
    List<Measured> faulty = runs.stream().filter(run -> fault.apply(run) != null).toList();
    if (faulty.isEmpty()) {
      return null;
    }
    String why = String.valueOf(fault.apply(faulty.getLast())).replaceFirst("\\.$", "");
    return (faulty.size() == 1
            ? side + " run "
            : faulty.size() + " of " + runs.size() + " " + side + " runs, such as ")
        + faulty.getLast().runId()
        + " ("
        + why
        + ")";
  }

  private static Set<String> known(
      List<Measured> runs, Function<Measured, @Nullable String> trait) {
    return runs.stream()
        .map(trait)
        .filter(Objects::nonNull)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /// Keeps the baseline runs that share a trait with the candidate. A run that does not say matches
  /// any.
  private void match(String what, Function<Measured, @Nullable String> trait) {
    Set<String> before = known(baseline, trait);
    Set<String> after = known(candidate, trait);
    if (obstacle != null || before.isEmpty() || after.isEmpty() || before.equals(after)) {
      return;
    }
    if (before.containsAll(after)) {
      int all = baseline.size();
      baseline =
          baseline.stream()
              .filter(run -> !(trait.apply(run) instanceof String own) || after.contains(own))
              .toList();
      notes.add(
          "Left out: "
              + Words.count(all - baseline.size(), "baseline run")
              + " unlike the candidate in "
              + what
              + ".");
    } else {
      obstacle =
          "sides that differ in "
              + what
              + " ("
              + String.join(" and ", before)
              + " against "
              + String.join(" and ", after)
              + ")";
    }
  }

  /// Returns why a metric cannot be compared, or null.
  @Nullable String doubt(String metric) {
    if (obstacle != null) {
      return obstacle;
    }
    String doubt = fault("candidate", candidate, run -> run.doubt(metric));
    long doubted = baseline.stream().filter(run -> run.doubt(metric) != null).count();
    return doubt == null && 2 * doubted >= baseline.size()
        ? fault("baseline", baseline, run -> run.doubt(metric))
        : doubt;
  }

  /// Returns a metric's values in the runs' order, without those of failed runs. Tainted ones are
  /// kept only for show.
  static List<Double> values(List<Measured> runs, String metric, boolean tainted) {
    List<Double> values = new ArrayList<>();
    for (Measured run : runs) {
      if ((tainted && run.failure() == null ? run.values().get(metric) : run.sound(metric))
          instanceof Double value) {
        values.add(value);
      }
    }
    return values;
  }
}
