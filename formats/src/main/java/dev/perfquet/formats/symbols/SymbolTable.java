package dev.perfquet.formats.symbols;

import dev.perfquet.formats.table.Order;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/// Finds the function that covers an address. A name is fetched only when an address first hits it.
final class SymbolTable {
  static final SymbolTable EMPTY = new Builder().build(_ -> "");

  /// A function's details are its name's key, then its size, then these bits for its rank.
  private static final int RANK_BITS = 3;

  private static final int LARGEST_SIZE = -1 >>> RANK_BITS;

  private final long[] starts;
  private final long[] details;
  private final @Nullable Symbol[] symbols;
  private final IntFunction<@Nullable String> names;

  private SymbolTable(
      long[] starts, long[] details, int count, IntFunction<@Nullable String> names) {
    this.starts = starts;
    this.details = details;
    this.names = names;
    this.symbols = new Symbol[count];
  }

  /// Returns null between functions: the nearest name would be a guess.
  @Nullable Symbol find(long address) {
    int at = Arrays.binarySearch(starts, 0, symbols.length, address);
    int index = at >= 0 ? at : -at - 2;
    if (index < 0
        || Long.compareUnsigned(address - starts[index], (int) details[index] >>> RANK_BITS) >= 0) {
      return null;
    }
    if (symbols[index] == null) {
      String name = names.apply((int) (details[index] >>> Integer.SIZE));
      symbols[index] = name == null || name.isEmpty() ? null : Symbol.named(name);
    }
    return symbols[index];
  }

  int size() {
    return symbols.length;
  }

  static final class Builder {
    private long[] starts = new long[64];
    private long[] details = new long[64];
    private int count;

    /// Adds a function, with a rank up to 7. Of those that start at one address, the first with the
    /// highest rank is kept.
    void add(long start, long size, int nameKey, int rank) {
      if (count == starts.length) {
        starts = Arrays.copyOf(starts, 2 * count);
        details = Arrays.copyOf(details, 2 * count);
      }
      starts[count] = start;
      details[count++] =
          (long) nameKey << Integer.SIZE
              | (long) Math.clamp(size, 0, LARGEST_SIZE) << RANK_BITS
              | rank;
    }

    SymbolTable build(IntFunction<@Nullable String> names) {
      // A kernel's are in order already, and are many, so they stay where they are.
      int[] order = Order.of(starts, count);
      long[] keptStarts = order == null ? starts : new long[count];
      long[] keptDetails = order == null ? details : new long[count];
      int kept = 0;
      for (int i = 0; i < count; i++) {
        int index = order == null ? i : order[i];
        if (kept == 0 || keptStarts[kept - 1] != starts[index]) {
          keptStarts[kept] = starts[index];
          keptDetails[kept++] = details[index];
        } else if (rank(details[index]) > rank(keptDetails[kept - 1])) {
          keptDetails[kept - 1] = details[index];
        }
      }
      return new SymbolTable(keptStarts, keptDetails, kept, names);
    }

    private static long rank(long details) {
      return details & ((1 << RANK_BITS) - 1);
    }
  }
}
