package dev.perfquet.analyzer.gate;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;

/// Finds where a series stepped, by E-divisive: it splits where the energy distance between the two
/// parts is greatest, keeps the split if shuffled copies seldom do as well, and goes on in each
/// part.
final class ChangePoints {
  /// A level must hold for this many points. Less is a blip.
  static final int SHORTEST = 3;

  private static final double LEVEL = 0.01;
  private static final long SEED = 0x5eed;

  /// Shuffles times points, for one test. A stretch too long for 250 shuffles must also pass a rank
  /// test.
  private static final int WORK = 50_000;

  private static final int LONG = WORK / 250;
  private static final int NARROWEST_WINDOW = 12;

  private final double[] values;
  private final Rule rule;
  private final SplittableRandom random = new SplittableRandom(SEED);
  private final TreeSet<Integer> bounds = new TreeSet<>();

  private ChangePoints(double[] values, Rule rule) {
    this.values = values;
    this.rule = rule;
  }

  /// Returns the index of the first point after each change that passes the rule's tolerance and
  /// floor.
  static List<Integer> of(double[] values, Rule rule) {
    ChangePoints search = new ChangePoints(values, rule);
    search.bounds.addAll(List.of(0, values.length));
    search.divide();
    search.dropSmall();
    return List.copyOf(search.bounds.subSet(0, false, values.length, false));
  }

  private void divide() {
    Deque<int[]> stretches = new ArrayDeque<>(List.of(new int[] {0, values.length}));
    while (stretches.poll() instanceof int[] stretch) {
      int at = split(stretch[0], stretch[1]);
      if (at > 0) {
        bounds.add(at);
        stretches.add(new int[] {stretch[0], at});
        stretches.add(new int[] {at, stretch[1]});
      }
    }
  }

  /// Returns a significant split, or 0. A change that was soon undone barely shows in a long
  /// stretch, so ever narrower windows are tried after it.
  private int split(int from, int to) {
    if (!(Energy.of(values, from, to, rule) instanceof Energy whole)) {
      return 0;
    }
    Energy.Split best = whole.best();
    if ((to - from <= LONG || distinct(from, from + best.at(), to))
        && outdoesShuffles(whole, best, to - from)) {
      return from + best.at();
    }
    for (int width = (to - from) * 2 / 3; width >= NARROWEST_WINDOW; width = width * 2 / 3) {
      for (int next = from; next < to - width / 2; next += width / 2) {
        int start = Math.min(next, to - width);
        if (Energy.of(values, start, start + width, rule) instanceof Energy window) {
          int at = start + window.best().at();
          if (rule.differs(median(start, at), median(at, start + width))
              && distinct(start, at, start + width)) {
            return at;
          }
        }
      }
    }
    return 0;
  }

  private boolean outdoesShuffles(Energy energy, Energy.Split best, int length) {
    int shuffles = Math.clamp(WORK / length, 4, 999);
    int allowed = Math.max(0, (int) (LEVEL * (shuffles + 1)) - 1);
    for (int i = 0; i < shuffles && allowed >= 0; i++) {
      energy.shuffle(random);
      allowed -= energy.best().score() >= best.score() * (1 - 1e-9) ? 1 : 0;
    }
    return allowed >= 0;
  }

  /// A rank test, corrected for every place in the series where a change could have been sought.
  private boolean distinct(int from, int at, int to) {
    double[] before = Robust.sorted(Arrays.copyOfRange(values, from, at));
    double[] after = Robust.sorted(Arrays.copyOfRange(values, at, to));
    RankTest test = new RankTest(before.length, after.length);
    return Math.min(test.above(before, after), test.above(after, before)) <= LEVEL / values.length;
  }

  private double median(int from, int to) {
    return Robust.median(Arrays.copyOfRange(values, from, to));
  }

  /// Drops changes within the tolerance, and moves each that is left to the best place between its
  /// neighbours.
  private void dropSmall() {
    for (boolean dropped = true; dropped; ) {
      dropped = false;
      for (int at : List.copyOf(bounds.subSet(0, false, values.length, false))) {
        bounds.remove(at);
        int from = bounds.headSet(at).last();
        int to = bounds.tailSet(at).first();
        if (rule.differs(median(from, at), median(at, to))) {
          int best =
              Energy.of(values, from, to, rule) instanceof Energy energy
                  ? from + energy.best().at()
                  : at;
          bounds.add(rule.differs(median(from, best), median(best, to)) ? best : at);
        } else {
          dropped = true;
        }
      }
    }
  }
}
