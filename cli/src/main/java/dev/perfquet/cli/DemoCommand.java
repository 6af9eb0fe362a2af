package dev.perfquet.cli;

import dev.perfquet.analyzer.Analyzer;
import dev.perfquet.analyzer.RunReport;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.store.StoredRun;
import dev.perfquet.recorder.RecordOptions;
import dev.perfquet.recorder.Recorder;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.reports.JsonReport;
import dev.perfquet.reports.TextReport;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
    description = "Record a bundled workload with a planted problem, and print its report.")
final class DemoCommand extends Action {
  @Mixin Output output = new Output();

  @Override
  public Integer call() {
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
    try (StoredRun run = Store.open(store()).run(outcome.runId())) {
      List<RunReport> reports = List.of(Analyzer.analyze(run, List.of()));
      output.write(() -> TextReport.render(reports), () -> JsonReport.render(reports));
    }
    say(
        "the run is in "
            + store()
            + ". Now try `perfquet record -g -- YOUR COMMAND`, and then `perfquet report`");
    return ExitStatus.FINE;
  }
}
