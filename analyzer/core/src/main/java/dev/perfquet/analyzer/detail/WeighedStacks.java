package dev.perfquet.analyzer.detail;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Stacks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.agrona.collections.LongArrayList;

/// Each distinct call stack under its thread's name, with the summed period of its samples. A
/// sample that has no stack gets its symbol for one.
public final class WeighedStacks {
  private static final int THREAD_BITS = 24;

  /// Takes a stack as codes in [#names], the thread's name first.
  public interface Paths {
    void add(long[] frames, long weight);
  }

  private final StoredRun run;
  private final Dictionary names = new Dictionary();
  private final Long2LongHashMap threadNumbers = new Long2LongHashMap(-1);
  private final LongArrayList threads = new LongArrayList();
  private final Long2LongHashMap unnamed = new Long2LongHashMap(-1);

  /// By event. A key is a stack's id, or the complement of a symbol's code, above a thread name's
  /// number.
  private final Long2ObjectHashMap<Long2LongHashMap> weights = new Long2ObjectHashMap<>();

  private final List<String> events = new ArrayList<>();

  public WeighedStacks(StoredRun run) {
    this.run = run;
    run.scan(
        Samples.TABLE,
        List.of(
            Samples.EVENT,
            Samples.PERIOD,
            Samples.COMM,
            Samples.STACK_ID,
            Samples.SYMBOL,
            Samples.MODULE),
        names,
        this::add);
  }

  public Dictionary names() {
    return names;
  }

  private void add(Batch batch) {
    long[] events = batch.values(Samples.EVENT);
    long[] periods = batch.values(Samples.PERIOD);
    long[] comms = batch.values(Samples.COMM);
    long[] stacks = batch.values(Samples.STACK_ID);
    long[] symbols = batch.values(Samples.SYMBOL);
    long[] modules = batch.values(Samples.MODULE);
    Long2LongHashMap sums = null;
    long thread = 0;
    for (int i = 0; i < batch.rows(); i++) {
      if (sums == null || events[i] != events[i - 1]) {
        sums =
            weights.computeIfAbsent(events[i], (LongFunction<Long2LongHashMap>) this::firstSampled);
      }
      if (i == 0 || comms[i] != comms[i - 1]) {
        thread = threadNumber(comms[i]);
      }
      long stack =
          stacks[i] != Cells.NULL
              ? stacks[i]
              : ~(symbols[i] != Cells.NULL ? symbols[i] : moduleFrame(modules[i]));
      long key = stack << THREAD_BITS | thread;
      sums.put(key, sums.get(key) + Math.max(1, periods[i]));
    }
  }

  private Long2LongHashMap firstSampled(long event) {
    events.add(names.text(event));
    return new Long2LongHashMap(0);
  }

  private long threadNumber(long comm) {
    long number = threadNumbers.get(comm);
    if (number < 0) {
      number = threads.size();
      threadNumbers.put(comm, number);
      threads.addLong(comm == Cells.NULL ? names.code("[unknown]") : comm);
    }
    return number;
  }

  private long moduleFrame(long module) {
    if (!unnamed.containsKey(module)) {
      String name = Words.fileName(Objects.requireNonNullElse(names.textOrNull(module), "unknown"));
      unnamed.put(module, names.code(name.startsWith("[") ? name : "[" + name + "]"));
    }
    return unnamed.get(module);
  }

  /// Returns the sampled events, in the order of their first samples.
  public List<String> events() {
    return events;
  }

  private Long2LongHashMap weights(String event) {
    return weights.getOrDefault((long) names.code(event), new Long2LongHashMap(0));
  }

  public long total(String event) {
    return weights(event).values().stream().mapToLong(Long::longValue).sum();
  }

  public void forEach(String event, Paths paths) {
    Long2LongHashMap sums = weights(event);
    long[] keys = sums.keySet().stream().mapToLong(Long::longValue).sorted().toArray();
    BitSet seen = new BitSet();
    run.scan(
        Stacks.TABLE,
        List.of(Stacks.STACK_ID, Stacks.FRAMES),
        names,
        batch -> {
          long[] ids = batch.values(Stacks.STACK_ID);
          Cells frames = batch.cells(Stacks.FRAMES);
          for (int i = 0; i < batch.rows(); i++) {
            int found = Arrays.binarySearch(keys, ids[i] << THREAD_BITS);
            for (int k = found < 0 ? ~found : found;
                k < keys.length && keys[k] >> THREAD_BITS == ids[i];
                k++) {
              long[] path = new long[1 + frames.starts[i + 1] - frames.starts[i]];
              path[0] = thread(keys[k]);
              System.arraycopy(frames.values, frames.starts[i], path, 1, path.length - 1);
              paths.add(path, sums.get(keys[k]));
              seen.set(k);
            }
          }
        });
    // The rest have no stack, or one that a damaged file held.
    for (int k = seen.nextClearBit(0); k < keys.length; k = seen.nextClearBit(k + 1)) {
      long frame = keys[k] < 0 ? ~(keys[k] >> THREAD_BITS) : names.code("[lost stack]");
      paths.add(new long[] {thread(keys[k]), frame}, sums.get(keys[k]));
    }
  }

  private long thread(long key) {
    return threads.getLong((int) (key & ((1 << THREAD_BITS) - 1)));
  }
}
