package dev.perfquet.cli;

import dev.perfquet.analyzer.Analysis;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.reports.JsonReport;
import dev.perfquet.reports.RunView;
import dev.perfquet.reports.TextReport;
import dev.perfquet.reports.page.Html;
import dev.perfquet.reports.page.Markdown;
import dev.perfquet.reports.run.Prometheus;
import dev.perfquet.reports.run.RunData;
import dev.perfquet.reports.run.RunPage;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The forms that a run's report takes.
enum ReportFormat {
  TEXT,
  JSON,
  MARKDOWN,
  HTML,
  CSV,
  JUNIT,
  PROMETHEUS;

  static ReportFormat of(Output output) {
    Map<ReportFormat, String> extensions =
        Stream.of(values()).collect(Collectors.toMap(format -> format, ReportFormat::extension));
    return Output.pick(output.format, output.file, extensions).orElse(TEXT);
  }

  private String extension() {
    return this == PROMETHEUS ? ".prom" : Output.Format.valueOf(name()).extension;
  }

  String render(List<RunView> runs, Analysis analysis, Severity failing) {
    return switch (this) {
      case TEXT -> TextReport.render(runs);
      case JSON -> JsonReport.render(runs);
      case MARKDOWN -> Markdown.render(RunPage.of(runs, _ -> null));
      case HTML ->
          Html.render(
              RunPage.of(
                  runs,
                  view ->
                      analysis.detail(
                          view.report(), Math.min(runs.size(), RunPage.MOST_DETAILED))));
      case CSV -> RunData.csv(runs);
      case JUNIT -> RunData.junit(runs, failing);
      case PROMETHEUS -> Prometheus.render(runs);
    };
  }
}
