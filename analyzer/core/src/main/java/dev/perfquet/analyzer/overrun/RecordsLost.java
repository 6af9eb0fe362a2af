package dev.perfquet.analyzer.overrun;

import dev.perfquet.analyzer.evidence.Evidence;
import dev.perfquet.analyzer.finding.Check;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Reads;
import dev.perfquet.formats.table.Regions;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Switches;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Finds records that a full buffer dropped.
public final class RecordsLost implements Check {
  private static final double ERROR_SHARE = 0.5;

  @Override
  public CheckKind kind() {
    return CheckKind.RECORDS_LOST;
  }

  @Override
  public @Nullable String lacks(Evidence evidence) {
    return evidence.damaged(Incidents.TABLE);
  }

  @Override
  public void run(Evidence evidence, Consumer<Finding> findings) {
    evidence
        .incidentsBy(Incidents.LOST, Incidents.SOURCE, Incidents.RING)
        .forEach((source, losses) -> findings.accept(describe(evidence.run(), source, losses)));
  }

  private Finding describe(StoredRun run, String source, List<Row> losses) {
    long lost = losses.stream().mapToLong(loss -> loss.number(Incidents.COUNT, 0)).sum();
    boolean counted = losses.stream().allMatch(loss -> loss.has(Incidents.COUNT));
    List<Table> tables =
        source.equals(Incidents.RING)
            ? List.of(Samples.TABLE, Switches.TABLE)
            : Tables.ALL.stream().filter(table -> table.name().equals(source)).toList();
    long kept = tables.stream().mapToLong(run::count).sum();
    double share = lost / (double) Math.max(1, lost + kept);
    long fromNs =
        losses.stream().mapToLong(loss -> loss.number(Incidents.TIME_NS, 0)).min().orElseThrow();
    long toNs =
        losses.stream()
            .mapToLong(
                loss -> loss.number(Incidents.TIME_NS, 0) + loss.number(Incidents.DURATION_NS, 0))
            .max()
            .orElseThrow();
    String amount =
        counted
            ? Words.count(lost, "record") + " (" + Words.percent(share) + ")"
            : lost > 0
                ? "More than " + Words.count(lost, "record")
                : "An unknown number of records";
    Finding finding =
        finding(
                share >= ERROR_SHARE ? Severity.ERROR : Severity.WARNING,
                source,
                amount
                    + (source.equals(Incidents.RING) ? "" : " of " + source)
                    + " could not be kept"
                    + (toNs == 0
                        ? ""
                        : ", between "
                            + Durations.format(fromNs)
                            + " and "
                            + Durations.format(toNs))
                    + ": "
                    + losses.getFirst().text(Incidents.DETAIL, "a buffer was full")
                    + ".",
                source.equals(Regions.TABLE.name())
                    ? "Mark fewer, longer regions, or make sure that the recorder gets CPU time."
                    : "Record less, "
                        + (source.startsWith("gpu_") || source.equals(Reads.TABLE.name())
                            ? ""
                            : "use larger rings (-m), ")
                        + "or make sure that the recorder gets CPU time.")
            .with("count", counted || lost > 0 ? lost : null)
            .with("kept", kept)
            .with("first_ns", fromNs)
            .with("last_ns", toNs)
            .taintingTable(source);
    return source.equals(Incidents.RING)
            && losses.stream().anyMatch(loss -> hidesAnEnd(run.info(), loss))
        ? finding.tainting(List.of("wall_ns", Finding.SAMPLES + "*", Finding.CPU_WAIT))
        : finding;
  }

  /// Imported perf.data is only as long as its records, so a loss of unknown length before the
  /// first or after the last shortens it.
  private static boolean hidesAnEnd(Row run, Row loss) {
    long timeNs = loss.number(Incidents.TIME_NS, 0);
    return "perf-data".equals(run.text(Runs.SOURCE))
        && loss.number(Incidents.DURATION_NS, 0) == 0
        && (timeNs == 0 || timeNs >= run.number(Runs.DURATION_NS, 0));
  }
}
