package dev.perfquet.analyzer.export;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.perfquet.formats.table.Cells;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/// Writes the events of a Chrome trace, and numbers its processes and tracks.
final class TraceEvents implements AutoCloseable {
  /// Above the kernel's largest pid, so that a made-up id never meets a real one.
  private static final int FIRST_MADE_UP = 1 << 22;

  record Track(long pid, long tid) {}

  /// Encoded once, as a trace has millions of each.
  private static final SerializedString PHASE = new SerializedString("ph");

  private static final SerializedString NAME = new SerializedString("name");
  private static final SerializedString PID = new SerializedString("pid");
  private static final SerializedString TID = new SerializedString("tid");
  private static final SerializedString TIME = new SerializedString("ts");
  private static final SerializedString DURATION = new SerializedString("dur");
  private static final SerializedString CATEGORY = new SerializedString("cat");

  private final char[] digits = new char[24];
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
            .disable(JsonGenerator.Feature.AUTO_CLOSE_JSON_CONTENT);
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
    write(
        "M", new Track(id, 0), null, "process_name", 0, Cells.NULL, Map.of(), Map.of("name", name));
    return id;
  }

  /// Names a track. With a null `tid` it is no thread's.
  Track track(long pid, long tid, String name) {
    Track track = new Track(pid, tid == Cells.NULL || pid > FIRST_MADE_UP ? ++madeUp : tid);
    write("M", track, null, "thread_name", 0, Cells.NULL, Map.of(), Map.of("name", name));
    return track;
  }

  /// Writes a slice, which with a null `toNs` never ends.
  void slice(
      Track track, String category, String name, long fromNs, long toNs, Map<String, ?> args) {
    write(toNs == Cells.NULL ? "B" : "X", track, category, name, fromNs, toNs, Map.of(), args);
  }

  void instant(Track track, String category, String name, long timeNs, Map<String, ?> args) {
    write("i", track, category, name, timeNs, Cells.NULL, Map.of("s", "t"), args);
  }

  void counter(long pid, String name, long timeNs, double value) {
    write("C", new Track(pid, 0), null, name, timeNs, Cells.NULL, Map.of(), Map.of("value", value));
  }

  /// Draws an arrow between the slices that start at the two places.
  void arrow(Track from, long fromNs, Track to, long toNs) {
    flows++;
    write("s", from, "flow", "launch", fromNs, Cells.NULL, Map.of("id", flows), Map.of());
    write("f", to, "flow", "launch", toNs, Cells.NULL, Map.of("id", flows, "bp", "e"), Map.of());
  }

  private void microseconds(SerializedString field, long ns) throws IOException {
    digits[0] = '-';
    int point = NumberOutput.outputLong(Math.abs(ns / 1000), digits, ns < 0 ? 1 : 0);
    // The leading 1 keeps the zeros after the point, which then takes its place.
    int end = NumberOutput.outputLong(1000 + Math.abs(ns % 1000), digits, point);
    digits[point] = '.';
    json.writeFieldName(field);
    json.writeNumber(digits, 0, end);
  }

  private void write(
      String phase,
      Track track,
      @Nullable String category,
      String name,
      long timeNs,
      long endNs,
      Map<String, ?> more,
      Map<String, ?> args) {
    try {
      json.writeStartObject();
      json.writeFieldName(PHASE);
      json.writeString(phase);
      json.writeFieldName(NAME);
      json.writeString(name);
      json.writeFieldName(PID);
      json.writeNumber(track.pid);
      json.writeFieldName(TID);
      json.writeNumber(track.tid);
      microseconds(TIME, originNs + timeNs);
      if (endNs != Cells.NULL) {
        microseconds(DURATION, endNs - timeNs);
      }
      if (category != null) {
        json.writeFieldName(CATEGORY);
        json.writeString(category);
      }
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
