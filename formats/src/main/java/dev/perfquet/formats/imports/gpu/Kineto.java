package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.input.JsonScanner;
import dev.perfquet.formats.imports.input.ReadAhead;
import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Traces of PyTorch's profiler, whose library is called Kineto.
public final class Kineto implements Format {
  private static final Pattern MARKS =
      Pattern.compile("\"(traceEvents|schemaVersion|deviceProperties|distributedInfo|ph)\"\\s*:");

  @Override
  public String source() {
    return "kineto";
  }

  @Override
  public boolean recognises(String head) {
    String start = head.stripLeading();
    return (start.startsWith("{") || start.startsWith("[")) && MARKS.matcher(head).find();
  }

  @Override
  public void read(List<Input> files, Destination run) {
    try (Timeline timeline = new Timeline(run.scratch())) {
      for (Input file : files) {
        Trace trace = timeline.newTrace(file);
        try (InputStream in = new ReadAhead(file.open())) {
          readTrace(new JsonScanner(file, in), timeline, trace, run);
        } catch (IOException e) {
          throw file.unreadable(e);
        }
      }
      List<Trace> dated =
          timeline.traces.stream()
              .filter(trace -> trace.baseNs + trace.firstNs >= Timeline.EARLIEST_UNIX_NS)
              .toList();
      if (!dated.isEmpty() && dated.size() < files.size()) {
        throw dated
            .getFirst()
            .file
            .bad(
                "its times are dates, and those of another trace are not, so they share no clock. Import them without --merge");
      }
      timeline.write(run, timeline.firstNs());
      if (!dated.isEmpty()) {
        run.info().set(Runs.START_UNIX_NS, timeline.firstNs());
      }
      Trace first = timeline.traces.getFirst();
      if (timeline.traces.stream().allMatch(trace -> Objects.equals(trace.host, first.host))) {
        run.info().set(Runs.HOST, first.host);
      }
      if (timeline.readings.size() > 0) {
        run.settings().put(Runs.GPU_SERIALIZED, "true");
      }
    }
  }

  private static void readTrace(JsonScanner json, Timeline timeline, Trace trace, Destination run)
      throws IOException {
    KinetoEvents events = new KinetoEvents(json, timeline, trace);
    if (!json.take('{')) {
      events.readAll();
    } else {
      while (json.more('}')) {
        switch (json.key()) {
          case "traceEvents" -> events.readAll();
          case "baseTimeNanoseconds" -> {
            trace.baseNs = json.number(0);
            if (trace.baseNs < 0 || trace.baseNs >= Timeline.MOST_NS) {
              throw json.bad("baseTimeNanoseconds is not a date");
            }
          }
          case "deviceProperties", "computeProperties" -> readDevices(json, trace);
          case "host_name" -> trace.host = json.text();
          case "cuda_driver_version" -> trace.driver = version("CUDA", json.number(0), 1_000);
          case "hip_driver_version" -> trace.driver = version("HIP", json.number(0), 10_000_000);
          case "roctracer_version" -> {
            trace.api = "hip";
            json.skip();
          }
          case "distributedInfo" -> {
            Map<String, String> job = json.scalars();
            trace.rank = Decimals.scaled(job.getOrDefault("rank", ""), 0);
            trace.ownsDevices = job.getOrDefault("backend", "").contains("nccl");
          }
          default -> json.skip();
        }
      }
    }
    if (!json.ended()) {
      throw json.bad(
          "more follows the end of the trace. Keep each trace in a file of its own, and import them with --merge");
    }
    if (!events.recognised() || !trace.timed()) {
      throw trace.file.bad(
          "it is a Chrome trace with no events of PyTorch's profiler. Export one with torch.profiler's export_chrome_trace(), after at least one active step");
    }
    if (trace.baseNs + trace.lastNs >= Timeline.MOST_NS) {
      throw trace.file.bad("baseTimeNanoseconds and its times add up to no real date");
    }
    run.info().set(Runs.PROGRAM, events.program());
  }

  private static @Nullable String version(String api, long number, long major) {
    return number <= 0 ? null : api + " " + number / major + "." + number % major / (major / 100);
  }

  private static void readDevices(JsonScanner json, Trace trace) throws IOException {
    if (!json.take('[')) {
      json.skip();
      return;
    }
    while (json.more(']')) {
      Map<String, String> device = json.scalars();
      if (trace.devices.size() > Timeline.MOST_IDS) {
        throw json.bad("it lists more devices than the limit of 100,000");
      }
      trace.devices.put(
          Decimals.scaled(device.getOrDefault("id", ""), 0),
          new Trace.Device(device.get("name"), device.get("uuid")));
    }
  }
}
