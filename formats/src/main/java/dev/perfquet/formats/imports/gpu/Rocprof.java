package dev.perfquet.formats.imports.gpu;

import dev.perfquet.formats.imports.input.Csv;
import dev.perfquet.formats.imports.input.CsvHeader;
import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Runs;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/// The CSV files of rocprofv3. Those of one process share the start of their names, and all of a
/// host's are on CLOCK_BOOTTIME.
public final class Rocprof implements Format {
  private static final Pattern FILE_NAME =
      Pattern.compile(
          "(?i)(.*?)_?(?:agent_info|kernel_trace|memory_copy_trace|counter_collection|(?:[a-z]+_)?api_trace).*");
  private static final Pattern AGENT =
      Pattern.compile("(?i)(?:(Agent|GPU|CPU) ?)?(\\d{1,9})(?:\\.0*)?");

  /// In the order in which they are read.
  private enum Kind {
    AGENTS("nodeid agenttype"),
    KERNELS("kind agentid kernelname starttimestamp endtimestamp"),
    COPIES("direction starttimestamp endtimestamp"),
    CALLS("domain function starttimestamp endtimestamp"),
    COUNTERS("agentid kernelname countername countervalue");

    private final String columns;

    Kind(String columns) {
      this.columns = columns;
    }

    @Nullable CsvHeader find(String head) {
      return CsvHeader.find(head, columns.split(" "));
    }

    static Optional<Kind> of(String head) {
      return Stream.of(values()).filter(kind -> kind.find(head) != null).findFirst();
    }
  }

  private record Part(Input file, Kind kind, CsvHeader header) {}

  @Override
  public String source() {
    return "rocprofv3";
  }

  @Override
  public boolean recognises(String head) {
    return Kind.of(head).isPresent();
  }

  @Override
  public @Nullable String family(Input file, boolean wholeFolder) {
    return wholeFolder ? "" : prefix(file);
  }

  private static @Nullable String prefix(Input file) {
    Matcher name = FILE_NAME.matcher(file.fileName());
    return name.matches() ? name.group(1) : null;
  }

  @Override
  public void read(List<Input> files, Destination run) {
    try (Timeline timeline = new Timeline(run.scratch())) {
      if (new Reading(timeline, run).read(files) == 0) {
        throw files
            .getFirst()
            .bad(
                "it has no kernels, copies, calls or counters. Import the whole folder that rocprofv3 wrote");
      }
      timeline.write(run, timeline.firstNs());
    }
  }

  /// Where a GPU sits on the PCI bus, in the AMD driver's terms.
  public record Slot(long domain, long location) {}

  /// Adds the files that rocprofv3 left anywhere under a folder, if any, to a run that is being
  /// recorded. Devices are numbered as rocprofv3 numbers its agents.
  ///
  /// @param startNs the run's start on CLOCK_BOOTTIME
  /// @param counted takes each GPU that gave counters, if the files tell where it sits
  /// @return entries for `runs.settings`
  /// @throws BadInputException before any row is written, if a file is damaged
  public static Map<String, String> addTo(
      RunWriter writer,
      Path folder,
      long startNs,
      Consumer<String> notices,
      Consumer<Slot> counted) {
    Destination run = new Destination(writer, folder, notices);
    try (Timeline timeline = new Timeline(folder)) {
      Reading reading = new Reading(timeline, run);
      reading.read(
          Input.under(folder).stream().filter(file -> Kind.of(file.head()).isPresent()).toList());
      timeline.write(run, startNs);
      reading.counted.forEach(counted);
    }
    return run.settings();
  }

  private static final class Reading {
    private final Timeline timeline;
    private final Destination run;
    private final Map<String, Trace> traces = new HashMap<>();
    private final Set<Trace> withKernels = new HashSet<>();
    private final Map<Long, Trace.Device> gpus = new TreeMap<>();
    private final Map<Long, Slot> slots = new HashMap<>();
    private final Set<Slot> counted = new HashSet<>();
    private final LongHashSet dispatches = new LongHashSet();
    private final long[] span = Span.blank();
    private long rows;

    Reading(Timeline timeline, Destination run) {
      this.timeline = timeline;
      this.run = run;
    }

    /// Returns how many rows told of the program.
    long read(List<Input> files) {
      for (Part part :
          files.stream().map(Reading::part).sorted(Comparator.comparing(Part::kind)).toList()) {
        Trace trace =
            traces.computeIfAbsent(
                part.file().path().toAbsolutePath().normalize().getParent()
                    + "/"
                    + prefix(part.file()),
                _ -> newTrace(part.file()));
        dispatches.clear();
        Csv.read(
            part.file(),
            part.header(),
            run.notices(),
            row -> {
              Span.clear(span);
              rows += part.kind() == Kind.AGENTS ? 0 : 1;
              switch (part.kind()) {
                case AGENTS -> agent(row);
                case KERNELS -> kernel(trace, row);
                case COPIES -> copy(trace, row);
                case CALLS -> call(trace, row);
                case COUNTERS -> counter(trace, row);
              }
            });
      }
      for (Trace trace : timeline.traces) {
        trace.devices.putAll(gpus);
        // Unless told otherwise, rocprofv3 names its files by the pid, which its kernel trace
        // lacks.
        if (trace.pids.isEmpty()
            && prefix(trace.file) instanceof String pid
            && pid.matches("\\d{1,7}")) {
          trace.pids.add(Long.parseLong(pid));
        }
      }
      return rows;
    }

    private static Part part(Input file) {
      String head = file.head();
      Kind kind = Kind.of(head).orElseThrow();
      return new Part(file, kind, Objects.requireNonNull(kind.find(head)));
    }

    private Trace newTrace(Input file) {
      Trace trace = timeline.newTrace(file);
      trace.api = "hip";
      return trace;
    }

    private void agent(Csv row) {
      if (row.text("agenttype").equalsIgnoreCase("GPU") && gpus.size() < Timeline.MOST_IDS) {
        String model =
            row.text("productname").isEmpty()
                ? row.text("name")
                : row.text("productname") + " (" + row.text("name") + ")";
        long number = row.count(row.header().has("logicalnodeid") ? "logicalnodeid" : "nodeid");
        gpus.put(number, new Trace.Device(model, null));
        Slot slot = new Slot(row.count("domain"), row.count("locationid"));
        if (slot.domain() != Cells.NULL && slot.location() != Cells.NULL) {
          slots.put(number, slot);
        }
      }
    }

    /// Reads `1`, `Agent 1`, or `GPU 0`, which counts only the GPUs.
    private long device(Csv row, String column) {
      Matcher agent = AGENT.matcher(row.text(column));
      if (!agent.matches()) {
        return row.count(column);
      }
      long number = Long.parseLong(agent.group(2));
      return "CPU".equalsIgnoreCase(agent.group(1))
          ? Cells.NULL
          : "GPU".equalsIgnoreCase(agent.group(1))
              ? gpus.keySet().stream().skip(number).findFirst().orElse(number)
              : number;
    }

    /// Reads the columns that all kinds share. A time or id of 0 is missing.
    private void common(Trace trace, Csv row, String name) {
      span[Span.NAME] =
          timeline.names.code(
              row.header().has("domain") ? row.text(name) : row.name(name), trace.file);
      span[Span.START] = positive(row.timeNs("starttimestamp", 0));
      span[Span.END] = positive(row.timeNs("endtimestamp", 0));
      span[Span.CORRELATION] = positive(row.count("correlationid"));
      span[Span.PID] = row.count("processid");
      span[Span.TID] = row.count("threadid");
      span[Span.STREAM] = row.count(row.header().has("streamid") ? "streamid" : "queueid");
    }

    private static long positive(long value) {
      return value > 0 ? value : Cells.NULL;
    }

    private void kernel(Trace trace, Csv row) {
      common(trace, row, "kernelname");
      span[Span.DEVICE] = device(row, "agentid");
      axis(row, 0, "gridsizex", "workgroupsizex");
      axis(row, 1, "gridsizey", "workgroupsizey");
      axis(row, 2, "gridsizez", "workgroupsizez");
      trace.orderedStreams = row.header().has("streamid");
      withKernels.add(trace);
      timeline.op(trace, GpuOps.KERNEL, span);
    }

    /// rocprofv3 counts a grid in work-items.
    private void axis(Csv row, int axis, String grid, String workGroup) {
      long items = row.count(grid);
      long each = row.count(workGroup);
      span[Span.BLOCK + axis] = each;
      span[Span.GRID + axis] =
          items == Cells.NULL || each <= 0 ? Cells.NULL : Math.ceilDiv(items, each);
    }

    private void copy(Trace trace, Csv row) {
      common(trace, row, "direction");
      String direction = row.text("direction").toUpperCase(Locale.ROOT);
      span[Span.DEVICE] =
          direction.endsWith("HOST_TO_HOST")
              ? Cells.NULL
              : device(row, direction.contains("HOST_TO") ? "destinationagentid" : "sourceagentid");
      span[Span.AMOUNT] = row.count("bytes");
      timeline.op(trace, GpuOps.COPY, span);
    }

    private void call(Trace trace, Csv row) {
      common(trace, row, "function");
      if (row.text("domain").toUpperCase(Locale.ROOT).startsWith("MARKER")) {
        timeline.region(trace, span);
      } else {
        timeline.call(trace, span);
      }
    }

    private void counter(Trace trace, Csv row) {
      common(trace, row, "kernelname");
      span[Span.DEVICE] = device(row, "agentid");
      if (slots.get(span[Span.DEVICE]) instanceof Slot slot) {
        counted.add(slot);
      }
      // Beside a kernel trace, these dispatches are either the same ones or those of another pass.
      if (withKernels.isEmpty()
          && dispatches.add(
              row.count(row.header().has("dispatchid") ? "dispatchid" : "correlationid"))) {
        axis(row, 0, "gridsize", "workgroupsize");
        timeline.op(trace, GpuOps.KERNEL, span);
      }
      if (withKernels.isEmpty() || withKernels.contains(trace)) {
        run.settings().put(Runs.GPU_SERIALIZED, "true");
      }
      BigDecimal value = row.number("countervalue", false);
      timeline.reading(
          trace,
          span,
          timeline.names.code(row.text("countername"), trace.file),
          value == null ? Double.NaN : value.doubleValue());
    }
  }
}
