package dev.perfquet.recorder.perf;

import dev.perfquet.formats.perf.RecordDecoder;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Switches;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/// Accounts for every record that the kernel dropped.
///
/// A LOST record tells when, but not of which event, and a loss at the run's end gets none. Each
/// event's own count tells how many, but not when. This joins the two, and never adds them.
public final class LossLedger {
  private static final String DETAIL = "the ring was full";

  private final Streams streams;
  private final RunWriter run;
  private final Map<Streams.Stream, Long> reported = new HashMap<>();

  public LossLedger(Streams streams, RunWriter run) {
    this.streams = streams;
    this.run = run;
  }

  /// Accounts for a LOST record.
  public void lost(int cpu, long fromNs, long toNs, long count) {
    if (!streams.countsLost()) {
      run.add(incident(Incidents.RING, cpu, fromNs, toNs).set(Incidents.COUNT, count));
      return;
    }
    // By now the events' counts may include later losses, so this one takes its share of each.
    Map<Streams.Stream, Long> unreported = unreported(cpu);
    double share =
        Math.min(1, count / (double) unreported.values().stream().mapToLong(Long::longValue).sum());
    unreported.forEach(
        (stream, lost) ->
            report(stream, fromNs, toNs, Math.min(lost, (long) Math.ceil(lost * share))));
  }

  /// Accounts for what was lost after each CPU's last record.
  public void finish(RecordDecoder decoder, long endNs) {
    for (Ring ring : streams.rings()) {
      long fromNs = Math.min(endNs, decoder.lastNs(ring.cpu));
      if (streams.countsLost()) {
        unreported(ring.cpu).forEach((stream, lost) -> report(stream, fromNs, endNs, lost));
      } else if (ring.wasFull()) {
        run.add(
            incident(Incidents.RING, ring.cpu, fromNs, endNs)
                .set(
                    Incidents.DETAIL,
                    DETAIL
                        + " at the end, and before Linux 6.0 the kernel does not count such a loss"));
      }
    }
  }

  private Map<Streams.Stream, Long> unreported(int cpu) {
    Map<Streams.Stream, Long> unreported = new LinkedHashMap<>();
    streams
        .fds()
        .forEach(
            (stream, fds) -> {
              long total =
                  stream.cpu() != cpu
                      ? 0
                      : fds.stream()
                          .mapToLong(
                              fd ->
                                  fd.read() instanceof EventFd.Reading reading ? reading.lost() : 0)
                          .sum();
              long lost = total - reported.getOrDefault(stream, 0L);
              if (lost > 0) {
                unreported.put(stream, lost);
              }
            });
    return unreported;
  }

  private void report(Streams.Stream stream, long fromNs, long toNs, long count) {
    reported.merge(stream, count, Long::sum);
    boolean samples = stream.event() != null;
    run.add(
        incident((samples ? Samples.TABLE : Switches.TABLE).name(), stream.cpu(), fromNs, toNs)
            .set(Incidents.SUBJECT, stream.event())
            .set(Incidents.COUNT, count)
            .set(
                Incidents.DETAIL,
                samples
                    ? DETAIL
                    : DETAIL + "; the count includes records of threads and mappings"));
  }

  private static Row incident(String source, int cpu, long fromNs, long toNs) {
    return Incidents.row(fromNs, source, Incidents.LOST, DETAIL)
        .set(Incidents.DURATION_NS, toNs - fromNs)
        .set(Incidents.CPU, cpu);
  }
}
