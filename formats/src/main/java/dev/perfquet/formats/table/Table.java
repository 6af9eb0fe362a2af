package dev.perfquet.formats.table;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A table's definition, from which its Arrow vectors, Parquet schema and reference page come.
///
/// Every stored table also has `run_id` as its first column. The Parquet writer adds it.
public final class Table {
  private final String name;
  private final String meaning;
  private final List<Column> columns = new ArrayList<>();
  private @Nullable Column order;

  Table(String name, String meaning) {
    this.name = name;
    this.meaning = meaning;
  }

  Column add(String columnName, Type type, String columnMeaning) {
    Column column = new Column(columnName, type, columns.size(), columnMeaning);
    columns.add(column);
    return column;
  }

  /// Adds the int64 column that each file is sorted by.
  Column addOrder(String columnName, String columnMeaning) {
    order = add(columnName, Type.LONG, columnMeaning);
    return order;
  }

  public String name() {
    return name;
  }

  /// Returns what one row is.
  public String meaning() {
    return meaning;
  }

  public List<Column> columns() {
    return Collections.unmodifiableList(columns);
  }

  /// Returns the column that each file is sorted by, if there is one.
  public @Nullable Column order() {
    return order;
  }

  @Override
  public String toString() {
    return name;
  }
}
