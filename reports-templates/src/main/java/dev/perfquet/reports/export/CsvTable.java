package dev.perfquet.reports.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Table;
import dev.perfquet.reports.page.Csv;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;

/// Writes a table as CSV, a batch at a time. Null is an empty field, and a list or map is JSON.
public final class CsvTable {
  private final Table table;
  private final OutputStream out;

  /// Quoting is most of the work, and a run has few distinct names.
  private final Long2ObjectHashMap<String> quoted = new Long2ObjectHashMap<>();

  private Dictionary names = new Dictionary();

  public CsvTable(Table table, OutputStream out) throws IOException {
    this.table = table;
    this.out = out;
    out.write(
        Csv.render(
                Stream.concat(Stream.of("run_id"), table.columns().stream().map(Column::name))
                    .toList(),
                List.of())
            .getBytes(UTF_8));
  }

  /// Writes a batch of all of the table's columns.
  public void add(String runId, Batch batch) throws IOException {
    if (!batch.names().equals(names)) {
      names = batch.names();
      quoted.clear();
    }
    LongFunction<String> quote = code -> Csv.quoted(names.text(code));
    List<Column> columns = table.columns();
    Cells[] cells = columns.stream().map(batch::cells).toArray(Cells[]::new);
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < batch.rows(); i++) {
      line.setLength(0);
      line.append(runId);
      for (int c = 0; c < cells.length; c++) {
        Column column = columns.get(c);
        line.append(',');
        if (column.type().repeated()) {
          line.append(Csv.quoted(batch.row(table, i).toMap().get(column.name())));
        } else if (cells[c].values[i] != Cells.NULL) {
          long cell = cells[c].values[i];
          switch (column.type()) {
            case TEXT -> line.append(quoted.computeIfAbsent(cell, quote));
            case DOUBLE -> line.append(Csv.quoted(Double.longBitsToDouble(cell)));
            case BOOLEAN -> line.append(cell != 0);
            case TIMESTAMP -> line.append(Instant.EPOCH.plus(cell, ChronoUnit.MICROS));
            default -> line.append(cell);
          }
        }
      }
      out.write(line.append('\n').toString().getBytes(UTF_8));
    }
  }
}
