package dev.perfquet.formats.imports.gpu;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.input.JsonInput;
import dev.perfquet.formats.imports.input.Names;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuOps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/// Reads the `traceEvents` of one trace. Most are of no use here, and are skipped as soon as their
/// category shows it. None allocates.
final class KinetoEvents {
  private static final char[] STEP = "ProfilerStep#".toCharArray();
  private static final Pattern THREAD_NAME = Pattern.compile("thread -?\\d+ \\((.+)\\)");
  private static final int MOST_COUNTERS = 10_000;

  private enum Category {
    /// Not read yet: a trace that was saved with sorted keys has `args` before `cat`.
    UNKNOWN,
    KERNEL,
    COPY,
    FILL,
    CALL,
    SYNC,
    ANNOTATION,
    OPERATOR,
    COUNTERS,
    WINDOW,
    OTHER;

    /// Capitals are the spelling of 2021.
    static Category of(String name) {
      return switch (name) {
        case "kernel", "Kernel" -> KERNEL;
        case "gpu_memcpy", "Memcpy" -> COPY;
        case "gpu_memset", "Memset" -> FILL;
        case "cuda_runtime", "cuda_driver", "Runtime" -> CALL;
        case "cuda_sync" -> SYNC;
        case "user_annotation" -> ANNOTATION;
        case "cpu_op", "Operator" -> OPERATOR;
        case "cuda_profiler_range" -> COUNTERS;
        case "Trace" -> WINDOW;
        default -> OTHER;
      };
    }
  }

  private final JsonParser json;
  private final Timeline timeline;
  private final Trace trace;
  private final Names categoryNames = new Names();
  private final List<Category> categories = new ArrayList<>();
  private final long[] span = Span.blank();
  private final LongArrayList countersAndValues = new LongArrayList();
  private final Map<Long, String> processNames = new HashMap<>();

  private Category category = Category.UNKNOWN;
  private char phase;
  private long durationNs;
  private char[] name = new char[256];
  private int nameLength;
  private @Nullable String givenName;
  private boolean recognised;

  KinetoEvents(JsonParser json, Timeline timeline, Trace trace) {
    this.json = json;
    this.timeline = timeline;
    this.trace = trace;
  }

  /// Returns whether any event was of a category that PyTorch writes.
  boolean recognised() {
    return recognised;
  }

  @Nullable String program() {
    return processNames.get(Trace.sole(trace.pids));
  }

  void readAll() throws IOException {
    if (json.currentToken() != JsonToken.START_ARRAY) {
      throw bad("traceEvents is not a list");
    }
    for (JsonToken token = json.nextToken();
        token != JsonToken.END_ARRAY;
        token = json.nextToken()) {
      if (token != JsonToken.START_OBJECT) {
        throw bad("an entry of traceEvents is not an object");
      }
      readEvent();
    }
    processNames.forEach(
        (pid, program) -> trace.threadNames.putIfAbsent(new Trace.Task(pid, pid), program));
  }

  private void readEvent() throws IOException {
    Span.clear(span);
    category = Category.UNKNOWN;
    phase = 0;
    durationNs = Cells.NULL;
    nameLength = -1;
    givenName = null;
    countersAndValues.clear();
    while (json.nextFieldName() instanceof String field) {
      JsonToken value = json.nextToken();
      if (category != Category.OTHER) {
        switch (field) {
          case "ph" -> {
            phase =
                value == JsonToken.VALUE_STRING && json.getTextLength() > 0
                    ? json.getTextCharacters()[json.getTextOffset()]
                    : 0;
            if (phase != 'X' && phase != 'M') {
              category = Category.OTHER;
            }
          }
          case "cat" -> category = value == JsonToken.VALUE_STRING ? category() : Category.OTHER;
          case "name" -> readName();
          case "pid" -> span[Span.PID] = id();
          case "tid" -> span[Span.TID] = id();
          case "ts" -> span[Span.START] = time(3);
          case "dur" -> durationNs = time(3);
          case "args" -> {
            if (value == JsonToken.START_OBJECT && category != Category.OPERATOR) {
              readArguments();
            }
          }
          default -> {}
        }
      }
      json.skipChildren();
    }
    if (phase == 'X' && category != Category.OTHER && category != Category.UNKNOWN) {
      addSpan();
    } else if (phase == 'M' && givenName != null && span[Span.PID] != Cells.NULL) {
      addName(givenName);
    }
  }

  private Category category() throws IOException {
    int code =
        categoryNames.code(
            json.getTextCharacters(),
            json.getTextOffset(),
            json.getTextOffset() + json.getTextLength(),
            trace.file);
    if (code == categories.size()) {
      categories.add(Category.of(categoryNames.text(code)));
    }
    return categories.get(code);
  }

  private void readName() throws IOException {
    if (json.currentToken() == JsonToken.VALUE_STRING) {
      nameLength = json.getTextLength();
      if (nameLength > name.length) {
        name = new char[nameLength * 2];
      }
      System.arraycopy(json.getTextCharacters(), json.getTextOffset(), name, 0, nameLength);
    }
  }

  private void readArguments() throws IOException {
    while (json.nextFieldName() instanceof String field) {
      JsonToken value = json.nextToken();
      switch (Objects.requireNonNull(field)) {
        case "correlation" -> span[Span.CORRELATION] = count();
        case "device" -> span[Span.DEVICE] = count();
        case "stream" -> span[Span.STREAM] = count();
        case "bytes" -> span[Span.AMOUNT] = count();
        case "grid" -> readShape(Span.GRID);
        case "block" -> readShape(Span.BLOCK);
        case "name" -> givenName = json.getValueAsString();
        default -> {
          // Every CUPTI metric is named unit__counter.
          if ((category == Category.COUNTERS || category == Category.UNKNOWN)
              && value.isNumeric()
              && field.contains("__")
              && countersAndValues.size() < 2 * MOST_COUNTERS) {
            countersAndValues.addLong(timeline.names.code(field, trace.file));
            countersAndValues.addLong(Cells.ofDouble(json.getDoubleValue()));
          }
        }
      }
      json.skipChildren();
    }
  }

  private void readShape(int first) throws IOException {
    if (json.currentToken() == JsonToken.START_ARRAY) {
      for (int axis = 0; json.nextToken() != JsonToken.END_ARRAY; axis++) {
        if (axis < 3) {
          span[first + axis] = count();
        }
        json.skipChildren();
      }
    }
  }

  private long integer() throws IOException {
    return json.currentToken() == JsonToken.VALUE_NUMBER_INT
            && json.getNumberType() != JsonParser.NumberType.BIG_INTEGER
        ? json.getLongValue()
        : Cells.NULL;
  }

  /// Kineto writes -1 for "none".
  private long count() throws IOException {
    long value = integer();
    return value < 0 ? Cells.NULL : value;
  }

  /// Reads a pid or tid: a number, a number in quotes, or the title of a track.
  private long id() throws IOException {
    if (json.currentToken() != JsonToken.VALUE_STRING) {
      return integer();
    }
    return json.getTextLength() > 0
            && Character.isDigit(json.getTextCharacters()[json.getTextOffset()])
        ? decimal(0)
        : Cells.NULL;
  }

  private long decimal(int shift) throws IOException {
    return Decimals.scaled(
        json.getTextCharacters(),
        json.getTextOffset(),
        json.getTextOffset() + json.getTextLength(),
        shift);
  }

  /// Returns the current value times ten to the `shift`.
  long time(int shift) throws IOException {
    if (json.currentToken() == JsonToken.VALUE_NULL) {
      return Cells.NULL;
    }
    long timeNs = decimal(shift);
    if (timeNs <= -Timeline.MOST_NS / 2 || timeNs >= Timeline.MOST_NS) {
      // CUPTI's mark for a missing time, less the base, can come out as any huge number.
      if (shift > 0 && json.currentToken().isNumeric()) {
        return Cells.NULL;
      }
      throw bad(
          json.currentName() + " is " + Input.quote(json.getText()) + ", which is not a time");
    }
    return timeNs;
  }

  private void addSpan() {
    recognised = true;
    // A time that the driver lost is written as 0.
    if (span[Span.START] <= 0) {
      span[Span.START] = Cells.NULL;
    }
    if (span[Span.START] != Cells.NULL
        && durationNs != Cells.NULL
        && span[Span.START] + durationNs >= 0
        && span[Span.START] + durationNs < Timeline.MOST_NS) {
      span[Span.END] = span[Span.START] + durationNs;
    }
    switch (category) {
      case KERNEL -> timeline.op(trace, GpuOps.KERNEL, onDevice());
      case COPY -> timeline.op(trace, GpuOps.COPY, onDevice());
      case FILL -> timeline.op(trace, GpuOps.FILL, onDevice());
      case SYNC -> {
        if (span[Span.CORRELATION] != Cells.NULL) {
          timeline.waitTarget(trace, onDevice());
        }
      }
      case CALL -> {
        if (nameLength > 3 && name[0] == 'h' && name[1] == 'i' && name[2] == 'p') {
          trace.api = "hip";
        }
        timeline.call(trace, named());
      }
      case ANNOTATION -> timeline.region(trace, named());
      case OPERATOR -> {
        if (nameLength > STEP.length && Arrays.equals(name, 0, STEP.length, STEP, 0, STEP.length)) {
          timeline.region(trace, named());
        } else {
          timeline.note(trace, span);
        }
      }
      case COUNTERS -> addReadings();
      default -> {
        trace.cover(span[Span.START]);
        trace.cover(span[Span.END]);
      }
    }
  }

  private long[] named() {
    span[Span.NAME] =
        nameLength < 0 ? Cells.NULL : timeline.names.code(name, 0, nameLength, trace.file);
    return span;
  }

  /// On a device's track, `pid` is the device and `tid` the stream.
  private long[] onDevice() {
    if (span[Span.DEVICE] == Cells.NULL && span[Span.PID] >= 0) {
      span[Span.DEVICE] = span[Span.PID];
    }
    if (span[Span.STREAM] == Cells.NULL && span[Span.TID] >= 0 && category != Category.SYNC) {
      span[Span.STREAM] = span[Span.TID];
    }
    span[Span.PID] = Cells.NULL;
    span[Span.TID] = Cells.NULL;
    return named();
  }

  /// Kineto spreads these ranges evenly over the trace, so their times give an order but no length.
  private void addReadings() {
    onDevice()[Span.START] = Cells.NULL;
    for (int i = 0; i < countersAndValues.size(); i += 2) {
      timeline.reading(
          trace,
          span,
          (int) countersAndValues.getLong(i),
          Double.longBitsToDouble(countersAndValues.getLong(i + 1)));
    }
  }

  private void addName(String given) {
    String what = new String(name, 0, Math.max(0, nameLength));
    if (what.equals("process_name")) {
      // Some launchers put the whole command line here, and a store holds no arguments.
      String program = given.strip().split("\\s", 2)[0];
      processNames.put(span[Span.PID], program.substring(program.lastIndexOf('/') + 1));
    } else if (what.equals("thread_name") && span[Span.TID] != Cells.NULL) {
      Matcher thread = THREAD_NAME.matcher(given.strip());
      if (thread.matches()) {
        trace.threadNames.put(new Trace.Task(span[Span.PID], span[Span.TID]), thread.group(1));
      }
    }
    timeline.note(trace, Span.clear(span));
  }

  private BadInputException bad(String cause) {
    return JsonInput.bad(trace.file, json, cause);
  }
}
