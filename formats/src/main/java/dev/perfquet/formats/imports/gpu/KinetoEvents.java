package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.imports.input.Decimals;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.input.JsonScanner;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuOps;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/// Reads the `traceEvents` of one trace. Most are of no use here, and are skipped as soon as their
/// category shows it. None allocates.
final class KinetoEvents {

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

  private final JsonScanner json;
  private final Timeline timeline;
  private final Trace trace;

  private final long[] span = Span.blank();
  private final LongArrayList countersAndValues = new LongArrayList();
  private final Map<Long, String> processNames = new HashMap<>();

  private Category category = Category.UNKNOWN;
  private @Nullable String phase;
  private long durationNs;
  private String name = "";
  private @Nullable String givenName;
  private boolean recognised;

  KinetoEvents(JsonScanner json, Timeline timeline, Trace trace) {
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
    if (!json.take('[')) {
      throw json.unexpected("the list of events");
    }
    while (json.more(']')) {
      if (!json.take('{')) {
        throw json.unexpected("an event");
      }
      readEvent();
    }
    processNames.forEach(
        (pid, program) -> trace.threadNames.putIfAbsent(new Trace.Task(pid, pid), program));
  }

  private void readEvent() throws IOException {
    Span.clear(span);
    category = Category.UNKNOWN;
    phase = null;
    durationNs = Cells.NULL;
    name = "";
    givenName = null;
    countersAndValues.clear();
    while (json.more('}')) {
      switch (json.key()) {
        case "ph" -> {
          phase = json.text();
          if (!"X".equals(phase) && !"M".equals(phase)) {
            json.leave();
            return;
          }
        }
        case "cat" -> {
          category = Category.of(Objects.requireNonNullElse(json.text(), ""));
          if (category == Category.OTHER) {
            json.leave();
            return;
          }
        }
        case "name" -> name = Objects.requireNonNullElse(json.text(), "");
        // These are numbers, numbers in quotes, or the titles of tracks.
        case "pid" -> span[Span.PID] = json.number(0);
        case "tid" -> span[Span.TID] = json.number(0);
        case "ts" -> span[Span.START] = timeNs();
        case "dur" -> durationNs = timeNs();
        case "args" -> {
          if (category != Category.OPERATOR && json.take('{')) {
            readArguments();
          } else {
            json.skip();
          }
        }
        default -> json.skip();
      }
    }
    if ("X".equals(phase) && category != Category.UNKNOWN) {
      addSpan();
    } else if ("M".equals(phase) && givenName != null && span[Span.PID] != Cells.NULL) {
      addName(givenName);
    }
  }

  private void readArguments() throws IOException {
    while (json.more('}')) {
      String key = json.key();
      switch (key) {
        case "correlation" -> span[Span.CORRELATION] = count();
        case "device" -> span[Span.DEVICE] = count();
        case "stream" -> span[Span.STREAM] = count();
        case "bytes" -> span[Span.AMOUNT] = count();
        case "grid" -> readShape(Span.GRID);
        case "block" -> readShape(Span.BLOCK);
        case "name" -> givenName = json.text();
        default -> readCounter(key);
      }
    }
  }

  /// Every CUPTI metric is named unit__counter.
  private void readCounter(String key) throws IOException {
    if ((category != Category.COUNTERS && category != Category.UNKNOWN)
        || !key.contains("__")
        || countersAndValues.size() == 2 * MOST_COUNTERS) {
      json.skip();
      return;
    }
    BigDecimal value = Decimals.parse(String.valueOf(json.text()));
    countersAndValues.addLong(timeline.names.code(key, trace.file));
    countersAndValues.addLong(Cells.ofDouble(value == null ? Double.NaN : value.doubleValue()));
  }

  private void readShape(int first) throws IOException {
    if (!json.take('[')) {
      json.skip();
      return;
    }
    for (int axis = 0; json.more(']'); axis++) {
      if (axis < 3) {
        span[first + axis] = count();
      } else {
        json.skip();
      }
    }
  }

  /// Kineto writes -1 for "none".
  private long count() throws IOException {
    long value = json.number(0);
    return value < 0 ? Cells.NULL : value;
  }

  private long timeNs() throws IOException {
    if (json.peek() == '{' || json.peek() == '[') {
      throw json.unexpected("a time");
    }
    long timeNs = json.number(3);
    if (timeNs > -Timeline.MOST_NS && timeNs < Timeline.MOST_NS) {
      return timeNs;
    }
    // CUPTI's mark for a missing time, less the base, can come out as any huge number.
    if (Decimals.parse(json.token()) == null && !json.token().equals("null")) {
      throw json.bad(Input.quote(json.token()) + " is not a time");
    }
    return Cells.NULL;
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
        if (name.startsWith("hip")) {
          trace.api = "hip";
        }
        timeline.call(trace, named());
      }
      case ANNOTATION -> timeline.region(trace, named());
      case OPERATOR -> {
        if (name.startsWith("ProfilerStep#")) {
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
    span[Span.NAME] = name.isEmpty() ? Cells.NULL : timeline.names.code(name, trace.file);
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
    if (name.equals("process_name") && processNames.size() < Timeline.MOST_IDS) {
      // Some launchers put the whole command line here, and a store holds no arguments.
      String program = given.strip().split("\\s", 2)[0];
      processNames.put(span[Span.PID], program.substring(program.lastIndexOf('/') + 1));
    } else if (name.equals("thread_name") && span[Span.TID] != Cells.NULL) {
      Matcher thread = THREAD_NAME.matcher(given.strip());
      if (thread.matches()) {
        trace.threadNames.put(new Trace.Task(span[Span.PID], span[Span.TID]), thread.group(1));
      }
    }
    timeline.note(trace, Span.clear(span));
  }
}
