package dev.perfquet.recorder;

import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.recorder.launch.Command;
import dev.perfquet.recorder.probe.ProbeSocket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Everything that a recording holds open. All of it is had, or refused, before the command starts.
final class Setup implements AutoCloseable {
  final @Nullable ProbeSocket socket;
  final @Nullable Command command;
  final Ending ending;
  final Attachment attachment;
  final List<Row> incidents = new ArrayList<>();

  private final Deque<Runnable> closers = new ArrayDeque<>();

  Setup(Recorder host, RecordOptions options, EventPlan plan) {
    try {
      Map<String, String> environment = new HashMap<>();
      socket = options.target instanceof Target.Launched ? new ProbeSocket() : null;
      if (socket != null) {
        closers.push(socket::close);
        environment.putAll(
            socket.environment(
                plan.probe,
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
              : host.starter.fork(options.command, environment, options.silenced);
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
