package dev.perfquet.recorder;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.recorder.events.EventParser;
import dev.perfquet.recorder.events.Pmus;
import dev.perfquet.recorder.events.Tracefs;
import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.recorder.linux.Signals;
import dev.perfquet.recorder.perf.Access;
import dev.perfquet.recorder.perf.Calibration;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Makes recordings on this host, one after another.
public final class Recorder {
  /// What became of a recording.
  ///
  /// @param runId null if a signal came before the run began
  /// @param exitStatus the command's, or 0 without one
  /// @param signalled whether the recorder was asked to stop
  public record Outcome(@Nullable String runId, int exitStatus, boolean signalled) {}

  final Starter starter = Starter.connect();
  final Signals signals = new Signals();
  final Pmus pmus = Pmus.ofHost();
  final EventParser events = new EventParser(pmus, Tracefs::events);
  final Access access = Access.probe(events);

  /// Returns a variable of the caller's environment, which is not this JVM's.
  public @Nullable String variable(String name) {
    return starter.variable(name) instanceof String raw ? Starter.readable(raw) : null;
  }

  Calibration calibration() {
    return Calibration.ofHost(starter, pmus, events, access);
  }

  /// Records into the store at `root`, which is made only once the events are known to work.
  public Outcome record(Path root, RecordOptions options, Consumer<String> notices) {
    if (access.obstacle() != null) {
      throw new PerfquetException("cannot record: " + access.obstacle());
    }
    EventPlan plan = new EventPlan(options, events, access, this::calibration);
    CompletableFuture<?> kernelSymbols =
        access.kernel() && !plan.samplers.isEmpty()
            ? CompletableFuture.supplyAsync(
                Symbolizer::loadKernel, task -> Thread.ofPlatform().daemon().start(task))
            : CompletableFuture.completedFuture(plan);
    try (Command command =
            options.command.isEmpty()
                ? null
                : starter.fork(options.command, Map.of(), options.silenced);
        Ending ending =
            new Ending(
                signals,
                command,
                options.target instanceof Target.Processes(List<Integer> pids) ? pids : List.of());
        Attachment attachment = Attachment.open(this, plan, options, command)) {
      Store store = Store.create(root);
      store.recover();
      plan.notices.forEach(notice -> notices.accept(notice.text(Incidents.DETAIL, "")));
      try (RunWriter run = store.newRun()) {
        Recording recording = new Recording(run, options, plan, attachment, command, ending);
        kernelSymbols.join();
        int early = ending.earlySignal();
        if (early != 0) {
          return new Outcome(null, early, true);
        }
        recording.run(notices);
        boolean signalled = ending.signal() != null;
        return new Outcome(
            run.runId(), ending.exitStatus(notices), signalled || ending.signal() != null);
      }
    }
  }
}
