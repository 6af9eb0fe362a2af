package dev.perfquet.recorder;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.recorder.launch.CannotRunException;
import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Signals;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// One run, from enabling its events to its manifest.
final class Recording {
  /// How soon a failed writer is noticed.
  private static final long CHECK_NS = 500_000_000;

  private final RunWriter run;
  private final RecordOptions options;

  private final Attachment attachment;
  private final @Nullable Command command;
  private final Ending ending;
  private final RowWriter writer;
  private final Row info;
  private long startNs;

  /// Does the slow preparation, so that none of it competes with the command.
  Recording(
      RunWriter run,
      RecordOptions options,
      EventPlan plan,
      Attachment attachment,
      @Nullable Command command,
      Ending ending) {
    this.run = run;
    this.options = options;

    this.attachment = attachment;
    this.command = command;
    this.ending = ending;
    boolean launched = options.target instanceof Target.Launched;
    info = RunDescription.of(options, plan, command);
    writer =
        new RowWriter(
            run,
            attachment.streams,
            new Symbolizer(
                run,
                launched ? Symbolizer.Origin.LAUNCHED : Symbolizer.Origin.LIVE,
                options.debugFolders));
    int launchedPid = launched && command != null ? command.process().pid() : 0;
    if (options.switches && attachment.events.scope().perTask()) {
      writer.decoder().completeTaskSwitches(launchedPid);
    }
    plan.notices.forEach(run::add);
    plan.unsupported.forEach(event -> run.add(attachment.counters.unsupported(event)));
    if (attachment.threadsMissed > 0) {
      run.add(
          Incidents.row(
                  0,
                  Incidents.RECORDER,
                  Incidents.THREADS_MISSED,
                  "threads kept starting while the recorder attached, and some may not be recorded")
              .set(Incidents.COUNT, attachment.threadsMissed));
    }
    run.commit(0);
  }

  void run(Consumer<String> notices) {
    startNs = System.nanoTime();
    long startUnixNs = Host.unixNs();
    run.begin(info.set(Runs.START_MONOTONIC_NS, startNs).set(Runs.START_UNIX_NS, startUnixNs));
    writer.startAt(startNs, startUnixNs);
    attachment.events.start();
    writer.scan(() -> Attachment.existingProcesses(options.target));
    Drain drain = new Drain(attachment.streams.rings(), writer);
    try {
      if (command != null) {
        command.release();
      }
      follow();
    } catch (RuntimeException e) {
      writer.fail(e);
    }
    attachment.events.stop();
    long endNs = System.nanoTime() - startNs;
    writer.add(attachment.counters.read(endNs));
    drain.finish();
    try {
      writer.finish(endNs);
      finish(endNs);
    } catch (CannotRunException e) {
      run.discard();
      throw e;
    } catch (RuntimeException e) {
      if (command != null && command.exit() == null) {
        notices.accept("recording has failed, and the command runs on unrecorded");
        ending.exitStatus(notices);
      }
      throw e;
    }
  }

  private void follow() {
    ending.start(startNs, options.durationNs);
    long readAtNs = startNs + options.intervalNs;
    while (!writer.failed() && !ending.await(Math.min(readAtNs, System.nanoTime() + CHECK_NS))) {
      long nowNs = System.nanoTime();
      if (nowNs >= readAtNs) {
        writer.add(attachment.counters.read(nowNs - startNs));
        readAtNs += ((nowNs - readAtNs) / options.intervalNs + 1) * options.intervalNs;
      }
    }
  }

  private void finish(long endNs) {
    if (ending.signal() instanceof Signals.Received signal) {
      run.add(
          Incidents.row(
              endNs,
              Incidents.RECORDER,
              Incidents.STOPPED,
              "the recorder got signal " + signal.number()));
    }
    if (command != null && command.exit() instanceof Command.Exit exit) {
      exit.describe(info);
    }
    run.finish(info.set(Runs.DURATION_NS, endNs).set(Runs.STATUS, Runs.COMPLETE));
  }
}
