package dev.perfquet.formats.table;

/// The `stacks` table.
public final class Stacks {
  public static final Table TABLE = new Table("stacks", "a distinct call stack");
  public static final Column STACK_ID = TABLE.addOrder("stack_id", "counts up from 0 in each run");
  public static final Column FRAMES =
      TABLE.add(
          "frames",
          Type.TEXT_LIST,
          "functions, outermost first; one without a symbol is its module's name in brackets");
  public static final Column TRUNCATED =
      TABLE.add("truncated", Type.BOOLEAN, "whether it stops short of the thread's entry point");

  private Stacks() {}
}
