package dev.perfquet.recorder;

import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.linux.Host;
import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.linux.Syscall;
import dev.perfquet.recorder.perf.IntervalCounters;
import dev.perfquet.recorder.perf.OpenEvents;
import dev.perfquet.recorder.perf.Scope;
import dev.perfquet.recorder.perf.Streams;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The events of one recording, open on its target.
final class Attachment implements AutoCloseable {
  /// A thread made while events are opened may or may not inherit them, so opening starts over.
  private static final int ATTACH_TRIES = 5;

  final OpenEvents events;
  final Streams streams;
  final IntervalCounters counters;

  /// How many of the target's threads may have no events.
  long threadsMissed;

  private Attachment(Scope scope, Recorder host, EventPlan plan, RecordOptions options) {
    events = new OpenEvents(scope, host.access, host.pmus.hybrid());
    BitSet cpus = Host.onlineCpus();
    try {
      counters = new IntervalCounters(events, plan.counters, host.pmus, cpus, plan.hardwareTrusted);
      boolean anyRecords = options.switches || !plan.samplers.isEmpty() || options.locks;
      streams =
          new Streams(
              events,
              new Streams.Wanted(
                  plan.samplers, plan.traces, options.stacks, options.switches, options.ringBytes),
              anyRecords ? cpus : new BitSet());
    } catch (RuntimeException e) {
      events.close();
      throw e;
    }
  }

  static Attachment open(
      Recorder host, EventPlan plan, RecordOptions options, @Nullable Command command) {
    return switch (options.target) {
      case Target.Launched _ ->
          new Attachment(
              Scope.launched(Objects.requireNonNull(command).process().pid()), host, plan, options);
      case Target.WholeSystem _ -> new Attachment(Scope.wholeCpus(-1, null), host, plan, options);
      case Target.Cgroup cgroup -> {
        long fd =
            Syscall.require(
                Syscall.open(cgroup.folder(), 0), "cannot open the cgroup " + cgroup.path());
        try {
          yield new Attachment(Scope.wholeCpus((int) fd, cgroup.path()), host, plan, options);
        } finally {
          Syscall.close(fd);
        }
      }
      case Target.Processes(List<Integer> pids) -> {
        for (int tries = 1; ; tries++) {
          Scope scope = Scope.attached(pids);
          Attachment attachment = new Attachment(scope, host, plan, options);
          Set<Scope.Place> known = Set.copyOf(scope.places());
          attachment.threadsMissed =
              Scope.attached(pids).places().stream()
                  .filter(place -> !known.contains(place))
                  .count();
          if (attachment.threadsMissed == 0 || tries == ATTACH_TRIES) {
            yield attachment;
          }
          attachment.close();
        }
      }
    };
  }

  /// Returns the target's processes that are running already.
  static List<Integer> existingProcesses(Target target) {
    return switch (target) {
      case Target.Launched _ -> List.of();
      case Target.Processes(List<Integer> pids) -> pids;
      case Target.WholeSystem _ -> Proc.ids(Path.of("/proc"));
      case Target.Cgroup cgroup -> members(cgroup.folder()).toList();
    };
  }

  private static Stream<Integer> members(Path cgroup) {
    return Stream.concat(
        Proc.lines(cgroup.resolve("cgroup.procs")).stream().map(Integer::valueOf),
        Proc.names(cgroup).stream()
            .map(cgroup::resolve)
            .filter(Files::isDirectory)
            .flatMap(Attachment::members));
  }

  @Override
  public void close() {
    streams.close();
    events.close();
  }
}
