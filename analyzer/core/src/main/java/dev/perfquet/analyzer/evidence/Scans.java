package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.formats.table.Table;
import java.util.List;

/// Reads a table a row at a time, without making an object for each.
public final class Scans {
  /// Takes row `i` of some columns, which come in the order that they were asked for.
  public interface Rows {
    void add(long[][] cells, int i);
  }

  /// Takes a row of `switches`. Its kind is a code.
  public interface Switch {
    void add(long timeNs, long cpu, long pid, long tid, long kind);
  }

  private Scans() {}

  /// Passes on a run's switches in order, with their kinds coded in `names`.
  public static void switches(StoredRun run, Dictionary names, Switch rows) {
    run.scan(
        Switches.TABLE,
        List.of(Switches.TIME_NS, Switches.CPU, Switches.PID, Switches.TID, Switches.KIND),
        names,
        batch -> {
          long[] times = batch.values(Switches.TIME_NS);
          long[] cpus = batch.values(Switches.CPU);
          long[] pids = batch.values(Switches.PID);
          long[] tids = batch.values(Switches.TID);
          long[] kinds = batch.values(Switches.KIND);
          for (int i = 0; i < batch.rows(); i++) {
            rows.add(times[i], cpus[i], pids[i], tids[i], kinds[i]);
          }
        });
  }

  public static void forEach(StoredRun run, Table table, List<Column> columns, Rows rows) {
    run.scan(
        table,
        columns,
        batch -> {
          long[][] cells = columns.stream().map(batch::values).toArray(long[][]::new);
          for (int i = 0; i < batch.rows(); i++) {
            rows.add(cells, i);
          }
        });
  }
}
