package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Regions;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// The durations of a run's regions, or of its kernels, by name.
public final class Spans {
  /// Names that a program makes up as it goes must not fill the memory.
  private static final int MOST_NAMES = 50_000;

  private static final int MOST_SHAPES = 100_000;
  private static final String OTHERS = "(other names)";

  /// One region or kernel. A thread that is unknown is [Cells#NULL].
  public record Instance(long pid, long tid, long startNs, long endNs) {
    public long ns() {
      return endNs - startNs;
    }
  }

  /// All of one name.
  public static final class Named {
    private final String name;
    private final @Nullable Deadline deadline;
    private final Histogram durations = new Histogram();
    private final Long2ObjectHashMap<Shape> shapes = new Long2ObjectHashMap<>();
    private @Nullable Instance worst;
    private @Nullable Instance firstUnended;
    private long misses;
    private long overNs;
    private long unended;

    private Named(String name, @Nullable Deadline deadline) {
      this.name = name;
      this.deadline = deadline;
    }

    public String name() {
      return name;
    }

    /// Returns the tightest deadline that matches the name.
    public @Nullable Deadline deadline() {
      return deadline;
    }

    public Histogram durations() {
      return durations;
    }

    public Collection<Shape> shapes() {
      return shapes.values();
    }

    public @Nullable Instance worst() {
      return worst;
    }

    /// Returns the earliest that has a start and no end.
    public @Nullable Instance firstUnended() {
      return firstUnended;
    }

    public long misses() {
      return misses;
    }

    /// Returns the time by which the misses went over, summed.
    public long overNs() {
      return overNs;
    }

    /// Returns how many have no duration.
    public long unended() {
      return unended;
    }
  }

  /// Those of one name, process and launch shape, which should take alike. The first is left out,
  /// as it warms up.
  public static final class Shape {
    private final Histogram durations = new Histogram();
    private @Nullable Instance worst;

    public Histogram durations() {
      return durations;
    }

    public @Nullable Instance worst() {
      return worst;
    }
  }

  private final String noun;
  private final Dictionary names;
  private final List<Deadline> deadlines;
  private final Long2ObjectHashMap<Named> byCode = new Long2ObjectHashMap<>();
  private int shapeCount;

  Spans(Evidence evidence, boolean kernels) {
    noun = kernels ? "kernel" : "region";
    names = evidence.run().names();
    deadlines =
        evidence.deadlines().stream()
            .filter(deadline -> kernels ? deadline.kernels() : deadline.regions())
            .sorted(Comparator.comparingLong(Deadline::budgetNs))
            .toList();
  }

  static Spans ofRegions(Evidence evidence) {
    Spans spans = new Spans(evidence, false);
    Scans.forEach(
        evidence.run(),
        Regions.TABLE,
        List.of(Regions.NAME, Regions.PID, Regions.TID, Regions.START_NS, Regions.END_NS),
        (f, i) -> spans.add(f[0][i], 0, f[1][i], f[2][i], f[3][i], f[4][i]));
    return spans;
  }

  Named add(long code, long shapeKey, long pid, long tid, long startNs, long endNs) {
    Named named = byCode.get(code);
    if (named == null) {
      String name = Objects.requireNonNullElse(names.textOrNull(code), "(unnamed)");
      Deadline deadline =
          deadlines.stream().filter(each -> each.matches(name)).findFirst().orElse(null);
      boolean room = byCode.size() < MOST_NAMES || deadline != null;
      named =
          byCode.computeIfAbsent(
              room ? code : -1,
              (LongFunction<Named>) _ -> new Named(room ? name : OTHERS, deadline));
    }
    if (startNs == Cells.NULL || endNs < startNs) {
      if (named.unended++ == 0 && startNs != Cells.NULL) {
        named.firstUnended = new Instance(pid, tid, startNs, startNs);
      }
      return named;
    }
    long ns = endNs - startNs;
    if (named.worst == null || ns > named.worst.ns()) {
      named.worst = new Instance(pid, tid, startNs, endNs);
    }
    named.durations.add(ns);
    if (named.deadline != null && ns > named.deadline.budgetNs()) {
      named.misses++;
      named.overNs += ns - named.deadline.budgetNs();
    }
    long key = shapeKey * 31 + pid;
    Shape shape = named.shapes.get(key);
    if (shape != null) {
      if (shape.worst == null || ns > shape.worst.ns()) {
        shape.worst = new Instance(pid, tid, startNs, endNs);
      }
      shape.durations.add(ns);
    } else if (shapeCount < MOST_SHAPES && !named.name.equals(OTHERS)) {
      shapeCount++;
      named.shapes.put(key, new Shape());
    }
    return named;
  }

  /// Returns `kernel` or `region`.
  public String noun() {
    return noun;
  }

  /// Returns every name, the one with the most time first.
  public List<Named> all() {
    return byCode.values().stream()
        .sorted(
            Comparator.comparingLong((Named named) -> -named.durations.totalNs())
                .thenComparing(Named::name))
        .toList();
  }
}
