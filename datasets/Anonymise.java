import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import dev.perfquet.formats.table.Type;
import java.nio.file.Path;
import java.util.Map;

/// Copies a store's last run to a new store, without what tells of the machine that recorded it.
/// Usage: Anonymise.java FROM TO
final class Anonymise {
  public static void main(String[] args) {
    Store from = Store.open(Path.of(args[0]));
    try (StoredRun run = from.run(from.runIds().getLast());
        RunWriter copy = Store.create(Path.of(args[1])).newRun()) {
      for (Table table : Tables.ALL) {
        if (!table.equals(Runs.TABLE) && !Tables.RESULTS.contains(table)) {
          run.forEach(table, row -> copy.add(withoutFolders(row)));
        }
      }
      copy.finish(
          withoutFolders(run.info())
              .set(Runs.HOST, "example")
              .set(Runs.BOOT_ID, null)
              .set(Runs.KERNEL, null)
              .set(Runs.START_MONOTONIC_NS, null)
              .set(Runs.LABELS, Map.of()));
    }
  }

  private static Row withoutFolders(Row row) {
    for (Column column : row.table().columns()) {
      if (column.type() == Type.TEXT && row.text(column) instanceof String text) {
        row.set(column, text.replaceAll("(?<!\\S)/(\\S*/)?", ""));
      }
    }
    return row;
  }
}
