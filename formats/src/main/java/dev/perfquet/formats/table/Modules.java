package dev.perfquet.formats.table;

/// The `modules` table.
public final class Modules {
  public static final Table TABLE = new Table("modules", "a binary that samples or stacks fell in");
  public static final Column MODULE = TABLE.add("module", Type.TEXT, "as in `samples`");
  public static final Column BUILD_ID =
      TABLE.add("build_id", Type.TEXT, "in hex; null if it has none or could not be read");

  private Modules() {}
}
