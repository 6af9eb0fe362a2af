package dev.perfquet.formats.imports.perf;

import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.perf.PerfRecord;
import dev.perfquet.formats.perf.RecordDecoder;
import dev.perfquet.formats.symbols.Mapping;
import dev.perfquet.formats.symbols.Symbolizer;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Runs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// The files of `perf record`.
public final class PerfData implements Format {
  @Override
  public String source() {
    return "perf-data";
  }

  @Override
  public boolean recognises(String head) {
    return Stream.of("PERFILE2", "2ELIFREP", "PERFFILE").anyMatch(head::startsWith);
  }

  @Override
  public void read(List<Input> files, Destination run) {
    List<OrderedRecords> sources = new ArrayList<>();
    try (Symbolizer symbolizer =
        new Symbolizer(run.writer(), Symbolizer.Origin.IMPORTED, List.of())) {
      for (Input file : files) {
        sources.add(OrderedRecords.open(file, run.scratch()));
        requireOneClock(
            sources.getFirst().file.description, sources.getLast().file.description, file);
      }
      long startNs = new Decoding(sources, symbolizer, run).run();
      RunFacts.tell(sources, startNs, run);
    } finally {
      sources.forEach(OrderedRecords::close);
    }
  }

  private static void requireOneClock(Description first, Description other, Input file) {
    if ((first.info.has(Runs.HOST)
            && other.info.has(Runs.HOST)
            && !first.info.text(Runs.HOST, "").equals(other.info.text(Runs.HOST)))
        || first.monotonic != other.monotonic) {
      throw file.bad(
          "it is from another host, or on another clock, than the first file, so they cannot be merged. Import them without --merge");
    }
  }

  /// Feeds the records of all files to one decoder.
  private static final class Decoding {
    private final List<OrderedRecords> sources;
    private final Destination run;
    private final RecordDecoder decoder;
    private OrderedRecords current;
    private long ringLoss;

    Decoding(List<OrderedRecords> sources, Symbolizer symbolizer, Destination run) {
      this.sources = sources;
      this.run = run;
      current = sources.getFirst();
      decoder = new RecordDecoder(run.writer(), symbolizer, this::lost);
      decoder.identifyMappings(this::identify);
    }

    /// Returns the run's start on the records' clock, or 0 if they have no times.
    long run() {
      for (OrderedRecords source : sources) {
        while (source.settledNs < source.firstNs && !source.ended() && !source.crowded()) {
          source.advance();
        }
      }
      long startNs =
          sources.stream()
              .mapToLong(source -> source.firstNs)
              .filter(ns -> ns < Long.MAX_VALUE)
              .min()
              .orElse(0);
      decoder.startAt(startNs, 0);
      if (sources.stream()
          .map(source -> source.file.description)
          .allMatch(each -> each.any(EventAttr.CONTEXT_SWITCH) && !each.wholeCpus())) {
        decoder.completeTaskSwitches(current.pid);
      }
      Consumer<PerfRecord> decode = decoder::accept;
      while (true) {
        OrderedRecords behind =
            Collections.min(sources, Comparator.comparingLong(source -> source.settledNs));
        for (OrderedRecords source : sources) {
          current = source;
          source.flush(behind.settledNs, decode);
          if (source.crowded()) {
            source.flush(Long.MAX_VALUE, decode);
          }
        }
        if (behind.ended()) {
          break;
        }
        decoder.advance(behind.settledNs - startNs);
        behind.advance();
      }
      decoder.finish();
      long unannounced = sources.stream().mapToLong(source -> source.talliedLoss).sum() - ringLoss;
      if (unannounced > 0) {
        long endNs = Math.max(0, current.lastNs - startNs);
        lost(-1, endNs, endNs, unannounced);
      }
      return startNs;
    }

    private void lost(int cpu, long fromNs, long toNs, long count) {
      ringLoss += Math.max(0, count);
      run.writer()
          .add(
              Incidents.row(fromNs, Incidents.RING, Incidents.LOST, "perf's ring was full")
                  .set(Incidents.DURATION_NS, toNs - fromNs)
                  .set(Incidents.CPU, cpu < 0 ? null : cpu)
                  .set(Incidents.COUNT, count < 0 ? null : count));
    }

    /// perf lists build ids apart from the mappings. Without one, a binary must be older than the
    /// recording.
    private Mapping identify(Mapping mapping) {
      String listed =
          current.file.description.buildIds.getOrDefault(
              mapping.path().startsWith(Symbolizer.KERNEL_IMAGE)
                  ? Symbolizer.KERNEL_IMAGE
                  : mapping.path(),
              "");
      return new Mapping(
          mapping.start(),
          mapping.end(),
          mapping.offset(),
          mapping.path(),
          mapping.inode(),
          mapping.buildId() != null || listed.isEmpty() ? mapping.buildId() : listed,
          current.writtenUnixNs);
    }
  }
}
