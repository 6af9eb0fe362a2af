package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Stacks;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/// Where the samples fell, for each event, and how many of their stacks were cut short.
public final class Profile {
  private static final int HOTTEST = 20;

  /// A function, or with a null `symbol` all of a module's unnamed code. `share` is by the samples'
  /// periods.
  public record Spot(
      @Nullable String symbol, @Nullable String module, long samples, double share) {}

  /// One event's samples. `weight` is the sum of their periods.
  public record Sampled(
      String name, long samples, long weight, long largestPeriod, List<Spot> hottest) {}

  private static final class Tally {
    final Long2ObjectHashMap<long[]> samplesAndWeight = new Long2ObjectHashMap<>();
    long samples;
    long weight;
    long largestPeriod;
  }

  private final Dictionary names;
  private final Map<Long, Tally> tallies = new LinkedHashMap<>();
  private final BitSet truncatedStacks = new BitSet();
  private final Long2LongHashMap truncatedByModule = new Long2LongHashMap(0);
  private final boolean hasStacks;
  private long withStack;
  private long truncated;

  Profile(Evidence evidence) {
    StoredRun run = evidence.run();
    names = run.names();
    hasStacks = run.count(Stacks.TABLE) > 0;
    run.scan(
        Stacks.TABLE,
        List.of(Stacks.STACK_ID, Stacks.TRUNCATED),
        batch -> {
          long[] ids = batch.values(Stacks.STACK_ID);
          long[] flags = batch.values(Stacks.TRUNCATED);
          for (int i = 0; i < batch.rows(); i++) {
            truncatedStacks.set((int) ids[i], flags[i] == 1);
          }
        });
    List<Column> columns =
        List.of(Samples.EVENT, Samples.PERIOD, Samples.SYMBOL, Samples.MODULE, Samples.STACK_ID);
    run.scan(
        Samples.TABLE, hasStacks ? columns : columns.subList(0, columns.size() - 1), this::add);
  }

  /// Shifts codes up by one, so that null fits in half a key.
  private static long slot(long code) {
    return code == Cells.NULL ? 0 : code + 1;
  }

  private @Nullable String name(long slot) {
    return slot == 0 ? null : names.text(slot - 1);
  }

  private void add(Batch batch) {
    long[] events = batch.values(Samples.EVENT);
    long[] periods = batch.values(Samples.PERIOD);
    long[] symbols = batch.values(Samples.SYMBOL);
    long[] modules = batch.values(Samples.MODULE);
    Tally tally = null;
    for (int i = 0; i < batch.rows(); i++) {
      if (tally == null || events[i] != events[i - 1]) {
        tally = tallies.computeIfAbsent(events[i], _ -> new Tally());
      }
      long period = Math.max(1, periods[i]);
      long[] spot =
          tally.samplesAndWeight.computeIfAbsent(
              slot(modules[i]) << 32 | slot(symbols[i]), (LongFunction<long[]>) _ -> new long[2]);
      spot[0]++;
      spot[1] += period;
      tally.samples++;
      tally.weight += period;
      tally.largestPeriod = Math.max(tally.largestPeriod, period);
    }
    if (hasStacks) {
      countTruncated(batch.values(Samples.STACK_ID), modules, batch.rows());
    }
  }

  private void countTruncated(long[] stackIds, long[] modules, int rows) {
    for (int i = 0; i < rows; i++) {
      if (stackIds[i] != Cells.NULL) {
        withStack++;
        if (truncatedStacks.get((int) stackIds[i])) {
          truncated++;
          truncatedByModule.put(slot(modules[i]), truncatedByModule.get(slot(modules[i])) + 1);
        }
      }
    }
  }

  public List<Sampled> events() {
    return tallies.entrySet().stream()
        .map(
            entry -> {
              Tally tally = entry.getValue();
              List<Spot> spots = new ArrayList<>();
              tally.samplesAndWeight.forEach(
                  (key, sums) ->
                      spots.add(
                          new Spot(
                              name(key & 0xffffffffL),
                              name(key >>> 32),
                              sums[0],
                              sums[1] / (double) tally.weight)));
              spots.sort(
                  Comparator.comparingDouble(Spot::share)
                      .reversed()
                      .thenComparing(spot -> spot.module() + " " + spot.symbol()));
              return new Sampled(
                  names.text(entry.getKey()),
                  tally.samples,
                  tally.weight,
                  tally.largestPeriod,
                  List.copyOf(spots.subList(0, Math.min(HOTTEST, spots.size()))));
            })
        .toList();
  }

  public long samplesWithStack() {
    return withStack;
  }

  public long truncatedSamples() {
    return truncated;
  }

  /// Returns the user module in which most samples with a cut stack fell.
  public @Nullable String mostTruncatedModule() {
    String worst = null;
    long most = 0;
    for (Map.Entry<Long, Long> entry : truncatedByModule.entrySet()) {
      if (name(entry.getKey()) instanceof String module
          && !module.equals("[kernel]")
          && entry.getValue() > most) {
        worst = module;
        most = entry.getValue();
      }
    }
    return worst;
  }
}
