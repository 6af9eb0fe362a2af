package dev.perfquet.recorder;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.recorder.gpu.DeviceNumbers;
import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.launch.StatusException;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Signals;
import dev.perfquet.recorder.probe.OpenClLoaders;
import dev.perfquet.recorder.probe.ProbeDecoder;
import dev.perfquet.recorder.watch.Family;
import dev.perfquet.recorder.watch.Watchdog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One run, from enabling its events to its manifest.
final class Recording {
  /// How soon a failed writer is noticed.
  private static final long CHECK_NS = 500_000_000;

  private static final long FIRST_CHECK_NS = 50_000_000;

  private final RunWriter run;
  private final RecordOptions options;
  private final Attachment attachment;
  private final @Nullable Command command;
  private final Ending ending;
  private final Consumer<String> notices;
  private final RowWriter writer;
  private final Watchdog watchdog;
  private final List<Feed> feeds = new ArrayList<>();
  private final Row info;
  private final DiskSpace disk;
  private @Nullable String shortage;
  private long startNs;

  /// Does the slow preparation, so that none of it competes with the command.
  Recording(
      RunWriter run,
      RecordOptions options,
      EventPlan plan,
      Setup setup,
      DiskSpace disk,
      Consumer<String> notices) {
    this.run = run;
    this.options = options;
    this.attachment = setup.attachment;
    this.command = setup.command;
    this.ending = setup.ending;
    this.notices = notices;
    info = RunDescription.of(options, plan, setup);
    writer = new RowWriter(run);
    PerfFeed perf = new PerfFeed(run, writer, attachment, options, command);
    watchdog =
        new Watchdog(
            run,
            options.deadlines,
            options.onOverrun,
            command == null
                ? null
                : new Family(
                    command,
                    perf::pids,
                    pid -> setup.socket != null && setup.socket.gaveTokenTo(pid)),
            info.text(Runs.PROGRAM, ""),
            notices);
    this.disk = disk;
    DeviceNumbers devices = new DeviceNumbers(run);
    GpuFeed gpu = new GpuFeed(run, writer, devices, setup, options, notices);
    feeds.add(perf);
    if (setup.socket != null) {
      ProbeDecoder probes =
          new ProbeDecoder(run, plan.probe, devices, watchdog, notices, gpu::watchNvidia);
      feeds.add(new ProbeFeed(setup.socket, probes, watchdog, writer));
      if (plan.probe.gpu()) {
        perf.onMapping(
            new OpenClLoaders(why -> probes.untraced(null, Incidents.GPU_UNTRACED, why))::mapped);
      }
    }
    feeds.add(gpu);
    feeds.add(new ThrottleFeed(writer, options.target, command));
    if (setup.leases != null) {
      setup.leases.incidents().forEach(run::add);
    }
    Stream.concat(plan.notices.stream(), setup.incidents.stream()).forEach(run::add);
    plan.unsupported.forEach(event -> run.add(attachment.counters.unsupported(event)));
    run.commit(0);
  }

  /// Returns whether the watchdog signalled anything.
  boolean stoppedByWatchdog() {
    return watchdog.signalled();
  }

  void run() {
    startNs = System.nanoTime();
    long startUnixNs = Host.unixNs();
    run.begin(info.set(Runs.START_MONOTONIC_NS, startNs).set(Runs.START_UNIX_NS, startUnixNs));
    feeds.forEach(feed -> feed.start(startNs, startUnixNs));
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
    feeds.forEach(feed -> feed.stop(endNs));
    try {
      writer.finish();
      finish(endNs);
      if (shortage != null) {
        throw new PerfquetException(
            "recording stopped early, as "
                + shortage
                + ". The run "
                + run.runId()
                + " is saved; make room, or set a retention");
      }
    } catch (StatusException e) {
      run.discard();
      throw e;
    } catch (RuntimeException e) {
      if (command != null && command.exit() == null) {
        notices.accept(
            "recording has stopped, and the command runs on unrecorded"
                + (options.onOverrun.signals() ? " and unwatched" : ""));
        ending.exitStatus(notices);
      }
      throw e;
    }
  }

  private void follow() {
    ending.start(startNs, options.durationNs);
    long readAtNs = startNs + options.intervalNs;
    for (long pauseNs = FIRST_CHECK_NS;
        !writer.failed()
            && shortage == null
            && !ending.await(Math.min(readAtNs, System.nanoTime() + pauseNs));
        pauseNs = CHECK_NS) {
      long nowNs = System.nanoTime();
      shortage = disk.shortage();
      feeds.forEach(Feed::glance);
      if (nowNs >= readAtNs) {
        feeds.forEach(feed -> feed.interval(nowNs - startNs));
        readAtNs += ((nowNs - readAtNs) / options.intervalNs + 1) * options.intervalNs;
      }
    }
  }

  private void finish(long endNs) {
    if (shortage != null) {
      run.add(
          Incidents.row(
              endNs, Incidents.RECORDER, Incidents.DISK_FULL, "its disk was nearly full"));
    }
    if (ending.signal() instanceof Signals.Received signal) {
      run.add(
          Incidents.row(
              endNs,
              Incidents.RECORDER,
              Incidents.STOPPED,
              "the recorder got " + Signals.name(signal.number())));
    }
    if (command != null && command.exit() instanceof Command.Exit exit) {
      exit.describe(info);
    }
    Map<String, String> settings = new TreeMap<>(info.map(Runs.SETTINGS));
    feeds.forEach(feed -> feed.complete(settings));
    run.finish(
        info.set(Runs.SETTINGS, settings)
            .set(Runs.DURATION_NS, endNs)
            .set(Runs.STATUS, Runs.COMPLETE));
  }
}
