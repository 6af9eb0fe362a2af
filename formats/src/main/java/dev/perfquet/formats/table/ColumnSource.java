package dev.perfquet.formats.table;

/// A table's rows, handed over a column at a time so that only one column need be in memory.
public interface ColumnSource {
  int rows();

  /// Returns the dictionary of every coded column.
  Dictionary names();

  Cells cells(Column column);

  /// Returns the same rows, sorted as the table's files are.
  default ColumnSource sorted(Table table) {
    Column key = table.order();
    int[] order = key == null ? null : Order.of(cells(key).values, rows());
    if (order == null) {
      return this;
    }
    ColumnSource unsorted = this;
    return new ColumnSource() {
      @Override
      public int rows() {
        return unsorted.rows();
      }

      @Override
      public Dictionary names() {
        return unsorted.names();
      }

      @Override
      public Cells cells(Column column) {
        return unsorted.cells(column).reorder(order);
      }
    };
  }
}
