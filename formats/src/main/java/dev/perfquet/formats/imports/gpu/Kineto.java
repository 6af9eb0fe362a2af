package dev.perfquet.formats.imports.gpu;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.input.JsonInput;
import dev.perfquet.formats.imports.input.ReadAhead;
import dev.perfquet.formats.table.Runs;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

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
          JsonInput.read(file, in, json -> readTrace(json, timeline, trace, run));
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

  private static void readTrace(JsonParser json, Timeline timeline, Trace trace, Destination run)
      throws IOException {
    KinetoEvents events = new KinetoEvents(json, timeline, trace);
    if (json.nextToken() == JsonToken.START_ARRAY) {
      events.readAll();
    } else {
      while (json.nextFieldName() instanceof String field) {
        json.nextToken();
        switch (field) {
          case "traceEvents" -> events.readAll();
          case "baseTimeNanoseconds" -> trace.baseNs = Math.max(0, events.time(0));
          case "deviceProperties", "computeProperties" -> readDevices(json, trace);
          case "host_name" -> trace.host = json.getValueAsString();
          case "cuda_driver_version" ->
              trace.driver =
                  "CUDA " + json.getValueAsInt() / 1000 + "." + json.getValueAsInt() % 1000 / 10;
          case "hip_driver_version" -> {
            trace.api = "hip";
            trace.driver =
                "HIP "
                    + json.getValueAsInt() / 10_000_000
                    + "."
                    + json.getValueAsInt() / 100_000 % 100;
          }
          case "roctracer_version" -> trace.api = "hip";
          case "distributedInfo" -> {
            Map<String, String> job = JsonInput.scalars(json);
            trace.rank = Decimals.scaled(job.getOrDefault("rank", ""), 0);
            trace.ownsDevices = job.getOrDefault("backend", "").contains("nccl");
          }
          default -> {}
        }
        json.skipChildren();
      }
    }
    if (json.nextToken() != null) {
      throw JsonInput.bad(
          trace.file,
          json,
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

  private static void readDevices(JsonParser json, Trace trace) throws IOException {
    while (json.currentToken() != JsonToken.VALUE_NULL
        && json.nextToken() == JsonToken.START_OBJECT) {
      Map<String, String> device = JsonInput.scalars(json);
      trace.devices.put(
          Decimals.scaled(device.getOrDefault("id", ""), 0),
          new Trace.Device(device.get("name"), device.get("uuid")));
    }
  }
}
