package dev.perfquet.formats.table;

/// One column of a [Table], at position `index`, not counting `run_id`.
public record Column(String name, Type type, int index, String meaning) {}
