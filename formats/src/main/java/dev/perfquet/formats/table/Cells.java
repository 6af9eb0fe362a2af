package dev.perfquet.formats.table;

/// One column's values for a stretch of rows, each widened to a long.
///
/// Text is a [Dictionary] code, a boolean 0 or 1, a double its bits, and null is [#NULL]. The
/// arrays may be longer than the rows need.
public final class Cells {
  public static final long NULL = Long.MIN_VALUE;
  private static final int[] SCALAR = {};

  public final long[] values;

  /// For a repeated column, row `i` owns `values[starts[i]]` up to `values[starts[i + 1]]`.
  public final int[] starts;

  public Cells(long[] values) {
    this(values, SCALAR);
  }

  public Cells(long[] values, int[] starts) {
    this.values = values;
    this.starts = starts;
  }

  /// Returns the cell for a double. Adding zero turns -0.0, whose bits are [#NULL], into 0.0.
  public static long ofDouble(double value) {
    return Double.doubleToLongBits(value + 0.0);
  }

  /// Returns the rows in the given order, in `spare` if that has the right length.
  Cells reorder(int[] order, long[] spare) {
    long[] moved = spare.length == values.length ? spare : new long[values.length];
    if (starts.length == 0) {
      for (int i = 0; i < order.length; i++) {
        moved[i] = values[order[i]];
      }
      return new Cells(moved);
    }
    int[] movedStarts = new int[order.length + 1];
    for (int i = 0; i < order.length; i++) {
      int length = starts[order[i] + 1] - starts[order[i]];
      System.arraycopy(values, starts[order[i]], moved, movedStarts[i], length);
      movedStarts[i + 1] = movedStarts[i] + length;
    }
    return new Cells(moved, movedStarts);
  }
}
