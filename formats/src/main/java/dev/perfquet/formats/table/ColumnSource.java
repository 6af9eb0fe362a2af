package dev.perfquet.formats.table;

/// A table's rows, handed over a column at a time so that only one column need be in memory.
public interface ColumnSource {
  int rows();

  /// Returns the dictionary of every coded column.
  Dictionary names();

  Cells cells(Column column);

  /// Returns cells that the caller may overwrite, in `spare` if that suits. Sealing a segment then
  /// needs one array, where one for each column would be garbage too large for the young heap.
  default Cells take(Column column, long[] spare) {
    Cells cells = cells(column);
    return new Cells(cells.values.clone(), cells.starts);
  }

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
        return take(column, new long[0]);
      }

      private long[] unordered = {};

      @Override
      public Cells take(Column column, long[] spare) {
        Cells cells = unsorted.take(column, unordered);
        unordered = cells.values;
        return cells.reorder(order, spare);
      }
    };
  }
}
