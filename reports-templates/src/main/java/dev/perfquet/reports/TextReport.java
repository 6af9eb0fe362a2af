package dev.perfquet.reports;

import dev.perfquet.analyzer.RunReport;
import dev.perfquet.analyzer.Section;
import dev.perfquet.analyzer.evidence.Profile;
import dev.perfquet.analyzer.finding.CheckKind;
import dev.perfquet.analyzer.finding.Finding;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A run's report for a terminal: the verdict, a summary, and the three reports.
public final class TextReport {
  private static final int HOTTEST = 10;
  private static final int NAME_WIDTH = 60;
  private static final String INDENT = "  ";

  private final RunReport report;
  private final StringBuilder out = new StringBuilder();

  private TextReport(RunReport report) {
    this.report = report;
  }

  public static String render(List<RunReport> reports) {
    return reports.stream()
        .map(report -> new TextReport(report).render())
        .collect(Collectors.joining("\n" + "=".repeat(100) + "\n\n"));
  }

  private String render() {
    heading();
    figures();
    counters();
    report.summary().profile().forEach(this::hottest);
    report.summary().sections().forEach(this::table);
    Stream.of(CheckKind.Report.values()).forEach(this::findings);
    return out.toString();
  }

  private void heading() {
    Row run = report.info();
    out.append(Terminal.safe(run.text(Runs.NAME, "Unknown run")))
        .append("  ")
        .append(report.runId())
        .append('\n');
    List<String> facts = new ArrayList<>();
    if (run.has(Runs.START_UNIX_NS)) {
      facts.add(RunList.started(run) + " UTC");
    }
    if (run.has(Runs.HOST)) {
      facts.add("on " + run.text(Runs.HOST));
    }
    if (run.has(Runs.CPU_MODEL)) {
      facts.add(
          run.text(Runs.CPU_MODEL)
              + (run.number(Runs.CPUS) instanceof Long cpus
                  ? " with " + Words.count(cpus, "CPU")
                  : ""));
    }
    if (run.has(Runs.EXIT_CODE)) {
      facts.add("exit status " + run.number(Runs.EXIT_CODE));
    }
    run.map(Runs.LABELS).forEach((key, value) -> facts.add(key + "=" + value));
    out.append(facts.isEmpty() ? "" : Terminal.wrap("", String.join(", ", facts)));
    long errors = count(Severity.ERROR);
    long warnings = count(Severity.WARNING);
    String problems =
        errors + warnings == 0
            ? "No problems found"
            : errors == 0
                ? Words.count(warnings, "warning")
                : Words.count(errors, "error")
                    + (warnings == 0 ? "" : " and " + Words.count(warnings, "warning"));
    out.append('\n')
        .append(problems)
        .append(". The data is ")
        .append(Words.label(report.trust()))
        .append(".\n");
    report.summary().notes().forEach(note -> out.append(Terminal.wrap("Note: ", note + ".")));
  }

  private long count(Severity severity) {
    return report.findings().stream().filter(finding -> finding.severity() == severity).count();
  }

  private void figures() {
    List<List<String>> rows = new ArrayList<>();
    Map<String, @Nullable Number> metrics = report.metrics();
    String split =
        metrics.get("user_ns") instanceof Long user
                && metrics.get("system_ns") instanceof Long system
                && Objects.equals(metrics.get("cpu_ns"), user + system)
            ? "user " + Durations.format(user) + ", system " + Durations.format(system)
            : "";
    figure(rows, "wall time", "wall_ns", value -> Durations.format(value.longValue()), "");
    figure(rows, "CPU time", "cpu_ns", value -> Durations.format(value.longValue()), split);
    figure(
        rows,
        "waiting for a CPU",
        Finding.CPU_WAIT,
        value -> Durations.format(value.longValue()),
        "summed over threads");
    figure(
        rows,
        "wake-up latency",
        "wakeup.mean_ns",
        value -> Durations.format(value.longValue()),
        "mean, from being woken to running");
    figure(rows, "peak memory", "max_rss_bytes", value -> Words.bytes(value.longValue()), "");
    figure(
        rows,
        "IPC",
        Finding.IPC,
        value -> String.format(Locale.ROOT, "%.2f", value.doubleValue()),
        "instructions per cycle");
    section("Summary", "lrl", rows);
  }

  private void figure(
      List<List<String>> rows,
      String label,
      String metric,
      Function<Number, String> format,
      String remark) {
    if (report.metrics().get(metric) instanceof Number value) {
      rows.add(List.of(label, format.apply(value), report.tainted(metric) ? mark(metric) : remark));
    }
  }

  /// Returns the words beside a figure that a finding taints.
  private String mark(String metric) {
    String checks =
        report.findings().stream()
            .filter(finding -> finding.taints(metric))
            .map(finding -> Words.label(finding.kind()))
            .distinct()
            .collect(Collectors.joining(", "));
    return checks.isEmpty() ? "" : "(!) see " + checks;
  }

  private void counters() {
    section(
        "Counters",
        "lrl",
        report.summary().counters().stream()
            .map(
                total -> {
                  String value =
                      !(total.value() instanceof Double count)
                          ? total.status()
                          : "ns".equals(total.unit())
                              ? Durations.format(Math.round(count))
                              : Words.count(count)
                                  + (total.unit() == null ? "" : " " + total.unit());
                  return List.of(
                      Words.clip(total.event(), NAME_WIDTH), value, mark(total.metric()));
                })
            .toList());
  }

  private void hottest(Profile.Sampled event) {
    section(
        ("Hottest symbols in "
                + Words.count(event.samples(), "sample")
                + " of "
                + event.name()
                + "  "
                + mark(Finding.SAMPLES + event.name()))
            .strip(),
        "rll",
        event.hottest().stream()
            .limit(HOTTEST)
            .map(
                spot ->
                    List.of(
                        String.format(Locale.ROOT, "%.1f%%", 100 * spot.share()),
                        Words.clip(
                            Objects.requireNonNullElse(spot.symbol(), "(no symbol)"), NAME_WIDTH),
                        Words.fileName(Objects.requireNonNullElse(spot.module(), "(unmapped)"))))
            .toList());
  }

  private void table(Section section) {
    List<Section.Heading> headings = section.headings();
    List<List<String>> rows = new ArrayList<>();
    rows.add(headings.stream().map(Section.Heading::title).toList());
    section.rows().stream()
        .limit(HOTTEST)
        .forEach(
            row ->
                rows.add(
                    IntStream.range(0, headings.size())
                        .mapToObj(
                            i ->
                                Words.clip(
                                    headings.get(i).format(row.get(i)).replaceFirst("^void ", ""),
                                    48))
                        .toList()));
    String more =
        section.rows().size() > HOTTEST
            ? ", the first " + HOTTEST + " of " + Words.count(section.rows().size())
            : "";
    String mark =
        mark(
            Map.of(
                    "regions",
                    "region.",
                    "kernels",
                    "kernel.",
                    "devices",
                    "gpu.",
                    "gpu_counters",
                    "gpu_counter.")
                .getOrDefault(section.key(), "reads."));
    section(
        (section.title() + more + "  " + mark).strip(),
        headings.stream()
            .map(heading -> heading.unit() == Section.Unit.TEXT ? "l" : "r")
            .collect(Collectors.joining()),
        rows);
  }

  private void section(String title, String alignment, List<List<String>> rows) {
    if (!rows.isEmpty()) {
      out.append('\n')
          .append(Terminal.safe(title))
          .append('\n')
          .append(Terminal.table(INDENT, alignment, rows));
    }
  }

  private void findings(CheckKind.Report which) {
    out.append('\n')
        .append(which.name().charAt(0))
        .append(Words.label(which).substring(1))
        .append('\n');
    List<Finding> findings =
        report.findings().stream().filter(finding -> finding.kind().report() == which).toList();
    List<RunReport.NotChecked> skipped =
        report.notChecked().stream().filter(check -> check.kind().report() == which).toList();
    if (findings.isEmpty()
        && skipped.size()
            < Stream.of(CheckKind.values()).filter(kind -> kind.report() == which).count()) {
      out.append(INDENT + "Nothing found.\n");
    }
    String advised = "";
    for (Finding finding : findings) {
      out.append(
          Terminal.wrap(
              String.format(Locale.ROOT, "%s%-9s", INDENT, Words.label(finding.severity())),
              Words.label(finding.kind()) + ": " + finding.message()));
      if (finding.severity() != Severity.INFO && !finding.advice().equals(advised)) {
        out.append(Terminal.wrap(INDENT + " ".repeat(9) + "-> ", finding.advice()));
      }
      advised = finding.advice();
    }
    // A run with no GPU need not be told of each check that is about one.
    skipped.stream()
        .filter(
            check ->
                !check
                    .reason()
                    .matches(
                        "the run has no GPU (work|counters)|there was no --self-sample|the recorder had no --deadline|the run was no turn of a --job"))
        .collect(
            Collectors.groupingBy(
                RunReport.NotChecked::reason,
                LinkedHashMap::new,
                Collectors.mapping(check -> Words.label(check.kind()), Collectors.joining(", "))))
        .forEach(
            (reason, checks) ->
                out.append(
                    Terminal.wrap(INDENT + "Not checked: ", checks + ", as " + reason + ".")));
  }
}
