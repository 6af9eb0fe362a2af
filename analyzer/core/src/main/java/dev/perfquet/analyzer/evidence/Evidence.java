package dev.perfquet.analyzer.evidence;

import dev.perfquet.formats.Deadline;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Counters;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Threads;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What checks may ask of a run. Each summary is computed when it is first wanted, and only once.
public final class Evidence {
  private final StoredRun run;
  private final List<Deadline> deadlines;
  private final Map<Class<?>, Object> summaries = new HashMap<>();
  private @Nullable List<Row> incidents;

  public Evidence(StoredRun run, List<Deadline> given) {
    this.run = run;
    Map<String, Deadline> bySubject = new LinkedHashMap<>();
    Stream.concat(run.info().list(Runs.DEADLINES).stream().map(Deadline::parse), given.stream())
        .forEach(
            deadline ->
                bySubject.put(
                    deadline.text().substring(0, deadline.text().lastIndexOf('=') + 1), deadline));
    deadlines = List.copyOf(bySubject.values());
  }

  public StoredRun run() {
    return run;
  }

  public Row info() {
    return run.info();
  }

  public List<Deadline> deadlines() {
    return deadlines;
  }

  private <T> T summary(Class<T> type, Function<Evidence, T> compute) {
    Object known = summaries.get(type);
    if (known == null) {
      known = compute.apply(this);
      summaries.put(type, known);
    }
    return type.cast(known);
  }

  public CounterTotals counters() {
    return summary(CounterTotals.class, CounterTotals::new);
  }

  public Profile profile() {
    return summary(Profile.class, Profile::new);
  }

  public ThreadNames threads() {
    return summary(ThreadNames.class, ThreadNames::new);
  }

  public Schedule schedule() {
    return summary(Schedule.class, Schedule::new);
  }

  /// Returns the incidents of one kind.
  public List<Row> incidents(String kind) {
    if (incidents == null) {
      incidents = run.rows(Incidents.TABLE);
    }
    return incidents.stream()
        .filter(incident -> kind.equals(incident.text(Incidents.KIND)))
        .toList();
  }

  /// Returns the target's CPU time: by getrusage for a command, and otherwise by its task clock.
  public @Nullable Long cpuNs() {
    if (info().has(Runs.USER_NS) && "command".equals(info().text(Runs.TARGET))) {
      return info().number(Runs.USER_NS, 0) + info().number(Runs.SYSTEM_NS, 0);
    }
    return damaged(Counters.TABLE) == null && counters().value("task-clock") instanceof Double ns
        ? Math.round(ns)
        : null;
  }

  /// Returns why one of the tables cannot be used, or null if all can.
  public @Nullable String damaged(Table... tables) {
    return Stream.of(tables)
        .filter(table -> !run.intact(table))
        .findFirst()
        .map(table -> "the " + table + " table is damaged")
        .orElse(null);
  }

  /// Returns why a table gives nothing to go on, or null if it has sound rows.
  public @Nullable String lacks(Table table, String ifEmpty) {
    return damaged(table) != null ? damaged(table) : run.count(table) == 0 ? ifEmpty : null;
  }

  public @Nullable String lacksCounters() {
    return lacks(Counters.TABLE, "the run has no counters");
  }

  public @Nullable String lacksSwitches() {
    String damage = damaged(Switches.TABLE, Threads.TABLE, Incidents.TABLE);
    return damage != null || has(Runs.HAS_SWITCHES) ? damage : "context switches were not recorded";
  }

  /// Returns whether `runs.settings` has a key.
  public boolean has(String setting) {
    return info().map(Runs.SETTINGS).containsKey(setting);
  }
}
