package dev.perfquet.formats.table;

import java.util.List;

/// The register of tables. Once released, a table's columns are frozen: new data gets a new table.
public final class Tables {
  public static final List<Table> ALL =
      List.of(
          Runs.TABLE,
          Samples.TABLE,
          Stacks.TABLE,
          Modules.TABLE,
          Counters.TABLE,
          Switches.TABLE,
          Threads.TABLE,
          LockWaits.TABLE,
          Regions.TABLE,
          Reads.TABLE,
          GpuOps.TABLE,
          GpuWaits.TABLE,
          GpuDevices.TABLE,
          GpuCounters.TABLE,
          Incidents.TABLE,
          SavedMetrics.TABLE,
          SavedFindings.TABLE);

  /// The tables that are worked out from a finished run, and saved beside its manifest.
  public static final List<Table> RESULTS = List.of(SavedMetrics.TABLE, SavedFindings.TABLE);

  private Tables() {}
}
