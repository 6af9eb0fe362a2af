package dev.perfquet.recorder;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.recorder.events.EventParser;
import dev.perfquet.recorder.events.Pmus;
import dev.perfquet.recorder.events.Tracefs;
import dev.perfquet.recorder.gpu.DeviceBusyException;
import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.recorder.linux.Signals;
import dev.perfquet.recorder.perf.Access;
import dev.perfquet.recorder.perf.Calibration;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Makes recordings on this host, one after another.
public final class Recorder {
  /// What became of a recording.
  ///
  /// @param runId null if a signal came before the run began
  /// @param exitStatus the command's, or 0 without one
  /// @param signalled whether the recorder was asked to stop
  public record Outcome(@Nullable String runId, int exitStatus, boolean signalled) {}

  /// As timeout(1) has it.
  private static final int STOPPED_BY_WATCHDOG = 124;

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
    EventPlan plan = new EventPlan(options, pmus, events, access, this::calibration);
    CompletableFuture<?> kernelSymbols =
        access.kernel() && !plan.samplers.isEmpty()
            ? CompletableFuture.supplyAsync(
                Symbolizer::loadKernel, task -> Thread.ofPlatform().daemon().start(task))
            : CompletableFuture.completedFuture(plan);
    try (Job _ = options.job == null ? null : Job.take(Store.create(root), options.job, options);
        Setup setup = new Setup(this, options, plan)) {
      Store store = Store.create(root);
      store.recover();
      DiskSpace disk = new DiskSpace(root);
      if (disk.shortage() instanceof String shortage) {
        throw new PerfquetException(
            "cannot record: " + shortage + ". Make room there, or choose another --store");
      }
      Stream.concat(plan.notices.stream(), setup.incidents.stream())
          .forEach(notice -> notices.accept(notice.text(Incidents.DETAIL, "")));
      try (RunWriter run = store.newRun()) {
        try {
          if (setup.leases != null) {
            setup.leases.take(run.runId(), options.waitNs, setup.ending::signalPending, notices);
          }
        } catch (DeviceBusyException e) {
          setup.leases.incidents().forEach(run::add);
          run.finish(RunDescription.skipped(options));
          int early = setup.ending.earlySignal();
          if (early != 0) {
            return new Outcome(run.runId(), early, true);
          }
          throw new PerfquetException(
              e.getMessage()
                  + (options.waitNs == 0
                      ? ". Pass --wait 30s to queue for it"
                      : ", and --wait has run out"));
        }
        Recording recording = new Recording(run, options, plan, setup, disk, notices);
        kernelSymbols.join();
        int early = setup.ending.earlySignal();
        if (early != 0) {
          return new Outcome(null, early, true);
        }
        recording.run();
        boolean signalled = setup.ending.signal() != null;
        int status = setup.ending.exitStatus(notices);
        return new Outcome(
            run.runId(),
            recording.stoppedByWatchdog() ? STOPPED_BY_WATCHDOG : status,
            signalled || setup.ending.signal() != null);
      }
    }
  }
}
