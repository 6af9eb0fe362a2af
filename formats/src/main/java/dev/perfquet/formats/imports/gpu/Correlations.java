package dev.perfquet.formats.imports.gpu;

import java.util.BitSet;

/// Finds the span that has a correlation id, at a few bytes of heap for each.
final class Correlations {
  private final Spill spans;

  /// An open hash table of indexes plus one.
  private final int[] slots;

  /// Slots whose id several processes used, as in one report of a whole job. They match nothing.
  private final BitSet ambiguous = new BitSet();

  Correlations(Spill spans) {
    this.spans = spans;
    slots = new int[spans.size() + spans.size() / 2 + 1];
    for (int i = 0; i < spans.size(); i++) {
      int slot = slot(spans.get(i, Span.TRACE), spans.get(i, Span.CORRELATION));
      if (slots[slot] != 0 && spans.get(i, Span.PID) != spans.get(slots[slot] - 1, Span.PID)) {
        ambiguous.set(slot);
      }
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

  /// Fills `match` with the span that has an id and returns true, or else fills it with nulls.
  boolean find(Trace trace, long correlation, long[] match) {
    int slot = slot(trace.index, correlation);
    if (slots[slot] == 0 || ambiguous.get(slot)) {
      Span.clear(match);
      return false;
    }
    spans.get(slots[slot] - 1, match);
    return true;
  }
}
