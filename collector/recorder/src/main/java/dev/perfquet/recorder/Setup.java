package dev.perfquet.recorder;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.recorder.gpu.DeviceCounters;
import dev.perfquet.recorder.gpu.Leases;
import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.probe.ProbeSocket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Everything that a recording holds open. All of it is had, or refused, before the command starts.
final class Setup implements AutoCloseable {
  final @Nullable ProbeSocket socket;
  final @Nullable Command command;
  final @Nullable DeviceCounters counters;
  final @Nullable Leases leases;
  final Ending ending;
  final Attachment attachment;
  final List<Row> incidents = new ArrayList<>();

  private final Deque<Runnable> closers = new ArrayDeque<>();

  Setup(Recorder host, RecordOptions options, EventPlan plan) {
    try {
      boolean launched = options.target instanceof Target.Launched;
      counters =
          options.gpuCounters == null
              ? null
              : DeviceCounters.of(
                  options.gpuCounters,
                  options.gpuDevices,
                  launched ? Objects.requireNonNullElse(host.variable("PATH"), "") : null);
      leases = counters == null ? null : new Leases(counters);
      if (leases != null) {
        closers.push(leases::close);
      }
      if (counters != null
          && counters.traces()
          && options.onOverrun.signals()
          && options.deadlines.stream()
              .anyMatch(deadline -> deadline.kernels() && !deadline.regions())) {
        throw new BadInputException(
            "the watchdog cannot see kernels that rocprofv3 records. Leave out --on-overrun");
      }
      Map<String, String> environment = new HashMap<>();
      socket = launched ? new ProbeSocket() : null;
      if (socket != null) {
        closers.push(socket::close);
        environment.putAll(
            socket.environment(
                counters != null && counters.traces() ? plan.probe.withoutGpu() : plan.probe,
                host.starter,
                other ->
                    incidents.add(
                        Incidents.row(
                                0,
                                GpuOps.TABLE.name(),
                                Incidents.PROFILER_BUSY,
                                "CUDA_INJECTION64_PATH already names another profiler, "
                                    + other
                                    + ". Run without it")
                            .set(Incidents.SUBJECT, other))));
      }
      command =
          options.command.isEmpty()
              ? null
              : host.starter.fork(
                  counters == null ? options.command : counters.wrap(options.command),
                  environment,
                  options.silenced);
      if (command != null) {
        closers.push(command::close);
      }
      ending =
          new Ending(
              host.signals,
              command,
              options.target instanceof Target.Processes(List<Integer> pids) ? pids : List.of());
      closers.push(ending::close);
      attachment = Attachment.open(host, plan, options, command);
      closers.push(attachment::close);
    } catch (RuntimeException e) {
      closers.forEach(Runnable::run);
      throw e;
    }
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
