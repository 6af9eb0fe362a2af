package dev.perfquet.formats.symbols;

import dev.perfquet.formats.table.Order;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/// Finds the function that covers an address. A name is fetched only when an address first hits it.
final class SymbolTable {
  static final SymbolTable EMPTY = new Builder().build(_ -> "");

  private final long[] starts;
  private final int[] sizes;
  private final int[] nameKeys;
  private final @Nullable Symbol[] symbols;
  private final IntFunction<@Nullable String> names;

  private SymbolTable(
      long[] starts, int[] sizes, int[] nameKeys, IntFunction<@Nullable String> names) {
    this.starts = starts;
    this.sizes = sizes;
    this.nameKeys = nameKeys;
    this.names = names;
    this.symbols = new Symbol[starts.length];
  }

  /// Returns null between functions: the nearest name would be a guess.
  @Nullable Symbol find(long address) {
    int at = Arrays.binarySearch(starts, address);
    int index = at >= 0 ? at : -at - 2;
    if (index < 0 || Long.compareUnsigned(address - starts[index], sizes[index]) >= 0) {
      return null;
    }
    if (symbols[index] == null) {
      String name = names.apply(nameKeys[index]);
      symbols[index] = name == null || name.isEmpty() ? null : Symbol.named(name);
    }
    return symbols[index];
  }

  int size() {
    return starts.length;
  }

  static final class Builder {
    private long[] starts = new long[64];
    private int[] sizes = new int[64];
    private int[] nameKeys = new int[64];
    private int[] ranks = new int[64];
    private int count;

    /// Adds a function. Of those that start at one address, the one with the highest rank is kept.
    void add(long start, long size, int nameKey, int rank) {
      if (count == starts.length) {
        starts = Arrays.copyOf(starts, 2 * count);
        sizes = Arrays.copyOf(sizes, 2 * count);
        nameKeys = Arrays.copyOf(nameKeys, 2 * count);
        ranks = Arrays.copyOf(ranks, 2 * count);
      }
      starts[count] = start;
      sizes[count] = Math.clamp(size, 0, Integer.MAX_VALUE);
      nameKeys[count] = nameKey;
      ranks[count++] = rank;
    }

    SymbolTable build(IntFunction<@Nullable String> names) {
      int[] order = Order.sort(starts, count, new int[count], new int[count]);
      int kept = 0;
      for (int index : order) {
        if (kept == 0 || starts[order[kept - 1]] != starts[index]) {
          order[kept++] = index;
        } else if (ranks[index] > ranks[order[kept - 1]]) {
          order[kept - 1] = index;
        }
      }
      SymbolTable table = new SymbolTable(new long[kept], new int[kept], new int[kept], names);
      for (int i = 0; i < kept; i++) {
        table.starts[i] = starts[order[i]];
        table.sizes[i] = sizes[order[i]];
        table.nameKeys[i] = nameKeys[order[i]];
      }
      return table;
    }
  }
}
