package dev.perfquet.analyzer.export;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.perfquet.formats.table.Cells;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Map;
import org.agrona.collections.LongHashSet;

/// Writes the events of a Chrome trace, and numbers its processes and tracks.
final class TraceEvents implements AutoCloseable {
  /// Above the kernel's largest pid, so that a made-up id never meets a real one.
  private static final int FIRST_MADE_UP = 1 << 22;

  record Track(long pid, long tid) {}

  private final JsonGenerator json;
  private final LongHashSet pids = new LongHashSet();
  private long madeUp = FIRST_MADE_UP;
  private long flows;
  private long originNs;

  TraceEvents(OutputStream out) throws IOException {
    json =
        new JsonFactory()
            .createGenerator(out)
            .disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
            .disable(JsonGenerator.Feature.AUTO_CLOSE_JSON_CONTENT)
            .enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);
    json.writeStartObject();
    json.writeStringField("displayTimeUnit", "ns");
    json.writeArrayFieldStart("traceEvents");
  }

  /// Sets where the times that follow count from.
  void origin(long ns) {
    originNs = ns;
  }

  /// Names a process, which keeps its pid unless that is unknown or another run has it.
  long process(long pid, String name) {
    long id = pid != Cells.NULL && pids.add(pid) ? pid : ++madeUp;
    write("M", new Track(id, 0), "process_name", 0, Map.of(), Map.of("name", name));
    return id;
  }

  /// Names a track. With a null `tid` it is no thread's.
  Track track(long pid, long tid, String name) {
    Track track = new Track(pid, tid == Cells.NULL || pid > FIRST_MADE_UP ? ++madeUp : tid);
    write("M", track, "thread_name", 0, Map.of(), Map.of("name", name));
    return track;
  }

  /// Writes a slice, which with a null `toNs` never ends.
  void slice(
      Track track, String category, String name, long fromNs, long toNs, Map<String, ?> args) {
    if (toNs == Cells.NULL) {
      write("B", track, name, fromNs, Map.of("cat", category), args);
    } else {
      write(
          "X",
          track,
          name,
          fromNs,
          Map.of("cat", category, "dur", microseconds(toNs - fromNs)),
          args);
    }
  }

  void instant(Track track, String category, String name, long timeNs, Map<String, ?> args) {
    write("i", track, name, timeNs, Map.of("cat", category, "s", "t"), args);
  }

  void counter(long pid, String name, long timeNs, double value) {
    write("C", new Track(pid, 0), name, timeNs, Map.of(), Map.of("value", value));
  }

  /// Draws an arrow between the slices that start at the two places.
  void arrow(Track from, long fromNs, Track to, long toNs) {
    flows++;
    write("s", from, "launch", fromNs, Map.of("cat", "flow", "id", flows), Map.of());
    write("f", to, "launch", toNs, Map.of("cat", "flow", "id", flows, "bp", "e"), Map.of());
  }

  private static BigDecimal microseconds(long ns) {
    return BigDecimal.valueOf(ns, 3);
  }

  private void write(
      String phase,
      Track track,
      String name,
      long timeNs,
      Map<String, ?> more,
      Map<String, ?> args) {
    try {
      json.writeStartObject();
      json.writeStringField("ph", phase);
      json.writeStringField("name", name);
      json.writeNumberField("pid", track.pid);
      json.writeNumberField("tid", track.tid);
      json.writeNumberField("ts", microseconds(originNs + timeNs));
      fields(more);
      if (!args.isEmpty()) {
        json.writeObjectFieldStart("args");
        fields(args);
        json.writeEndObject();
      }
      json.writeEndObject();
      json.writeRaw('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void fields(Map<String, ?> fields) throws IOException {
    for (Map.Entry<String, ?> field : fields.entrySet()) {
      json.writeObjectField(field.getKey(), field.getValue());
    }
  }

  /// Ends the document. Without this it stays unfinished, so a failed export never looks whole.
  void finish() throws IOException {
    json.writeEndArray();
    json.writeEndObject();
    json.writeRaw('\n');
  }

  @Override
  public void close() throws IOException {
    json.close();
  }
}
