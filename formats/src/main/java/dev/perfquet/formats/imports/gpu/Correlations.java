package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.table.Cells;

/// Finds the span that has a correlation id, at a few bytes of heap for each.
final class Correlations {
  private final Spill spans;

  /// An open hash table of indexes plus one.
  private final int[] slots;

  Correlations(Spill spans) {
    this.spans = spans;
    slots = new int[spans.size() + spans.size() / 2 + 1];
    for (int i = 0; i < spans.size(); i++) {
      int slot = slot(spans.get(i, Span.TRACE), spans.get(i, Span.CORRELATION));
      // A runtime call and the driver call inside it share an id. The program made the outer one.
      if (slots[slot] == 0 || spans.get(i, Span.START) < spans.get(slots[slot] - 1, Span.START)) {
        slots[slot] = i + 1;
      }
    }
  }

  private int slot(long trace, long correlation) {
    int slot =
        (int)
            Math.unsignedMultiplyHigh(
                (correlation + (trace << 40)) * 0x9e3779b97f4a7c15L, slots.length);
    while (slots[slot] != 0
        && (spans.get(slots[slot] - 1, Span.CORRELATION) != correlation
            || spans.get(slots[slot] - 1, Span.TRACE) != trace)) {
      slot = slot + 1 == slots.length ? 0 : slot + 1;
    }
    return slot;
  }

  /// Fills `match` with the span of the same trace and id as `span`, or with nulls.
  void find(long[] span, long[] match) {
    int entry =
        span[Span.CORRELATION] == Cells.NULL
            ? 0
            : slots[slot(span[Span.TRACE], span[Span.CORRELATION])];
    if (entry == 0) {
      Span.clear(match);
    } else {
      spans.get(entry - 1, match);
    }
  }
}
