package dev.perfquet.formats.journal;

/// The rows of a table that have begun and not ended, such as live threads.
///
/// They are journaled as they stand, and become ordinary rows when the run ends or is recovered.
public interface OpenRows {
  /// Returns a number that changes whenever [#write] would write something else.
  long version();

  void write(TableWriter rows);
}
