package dev.perfquet.cli;

import dev.perfquet.analyzer.Analysis;
import dev.perfquet.analyzer.finding.Severity;
import dev.perfquet.formats.store.RunSelector;
import dev.perfquet.formats.store.Store;
import dev.perfquet.recorder.RecordOptions;
import dev.perfquet.recorder.Recorder;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.reports.RunView;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
    description =
        "Record a bundled workload with a planted problem, print its report, and write it as a page.")
final class DemoCommand extends Action {
  @Mixin Output output = new Output();

  @Override
  public Integer call() {
    ReportFormat format = ReportFormat.of(output);
    say("recording two threads that are pinned to one CPU by mistake");
    RecordOptions options = new RecordOptions();
    options.name = "demo";
    options.stacks = true;
    options.command = List.of(Starter.raw(Starter.bundled("shared-cpu").toString()));
    // The report repeats the recorder's notices.
    Recorder.Outcome outcome = new Recorder().record(store(), options, _ -> {});
    if (outcome.runId() == null || outcome.signalled()) {
      return outcome.exitStatus();
    }
    List<RunSelector.Choice> run =
        List.of(new RunSelector.Choice(Store.open(store()), outcome.runId()));
    Analysis analysis = new Analysis(run, List.of());
    List<RunView> report = analysis.reports().stream().map(RunView::new).toList();
    Path page = store().resolve("demo.html");
    Sink.write(output.file, format.render(report, analysis, Severity.WARNING));
    Sink.write(page, ReportFormat.HTML.render(report, analysis, Severity.WARNING));
    say("open " + page + " in a browser for the timeline and the flame graph");
    say("now try `perfquet record -g -- YOUR COMMAND`, and then `perfquet report -o report.html`");
    return ExitStatus.FINE;
  }
}
