package dev.perfquet.formats.table;

/// What a column holds. Every column may be null.
public enum Type {
  INT("int32"),
  LONG("int64"),
  DOUBLE("double"),
  BOOLEAN("boolean"),
  TIMESTAMP("timestamp (us, UTC)"),
  TEXT("string"),
  TEXT_LIST("list of strings"),
  TEXT_MAP("map of strings");

  private final String label;

  Type(String label) {
    this.label = label;
  }

  /// Returns the type's name in the table reference.
  public String label() {
    return label;
  }

  /// Returns whether a row holds any number of values. A map holds keys and values in turn.
  public boolean repeated() {
    return this == TEXT_LIST || this == TEXT_MAP;
  }

  /// Returns whether values are codes in a [Dictionary].
  public boolean coded() {
    return this == TEXT || repeated();
  }
}
