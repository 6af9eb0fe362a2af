package dev.perfquet.recorder.probe;

import static dev.perfquet.recorder.probe.Protocol.BEGIN_NAME_AT;
import static dev.perfquet.recorder.probe.Protocol.CHECK_AFTER_AT;
import static dev.perfquet.recorder.probe.Protocol.CHECK_BEFORE_AT;
import static dev.perfquet.recorder.probe.Protocol.CHECK_COUNTER_AT;
import static dev.perfquet.recorder.probe.Protocol.CHECK_GUARDED_AT;
import static dev.perfquet.recorder.probe.Protocol.CHECK_SAMPLING_AT;
import static dev.perfquet.recorder.probe.Protocol.MOST_DEPTH;
import static dev.perfquet.recorder.probe.Protocol.PARENT_AT;
import static dev.perfquet.recorder.probe.Protocol.REGION_AT;
import static dev.perfquet.recorder.probe.Protocol.SPAN_NAME_AT;
import static dev.perfquet.recorder.probe.Protocol.SPAN_START_AT;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.journal.OpenRows;
import dev.perfquet.formats.journal.TableWriter;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.formats.table.Reads;
import dev.perfquet.formats.table.Regions;
import java.util.Set;

/// Pairs regions' starts and ends, and writes them with their counters and self-samples.
final class RegionRows implements OpenRows {
  /// A region's id is its ring's number above its own, which keeps it exact in a double for 131,072
  /// rings.
  private static final int OWN_BITS = 36;

  private final RunWriter run;
  private final TableWriter rows;
  private final ReadRows regionReads;
  private final ReadRows sampleReads;
  private final Set<Source> sources;
  private long version;

  RegionRows(RunWriter run, ProbePlan plan, Set<Source> sources) {
    this.run = run;
    this.sources = sources;
    rows = run.table(Regions.TABLE);
    regionReads = new ReadRows(run, plan.regionEvents(), Reads.OVER_REGION);
    sampleReads = new ReadRows(run, plan.sampleEvents(), Reads.SELF_SAMPLE);
  }

  private static long id(int owner, long number) {
    return number == 0 ? Cells.NULL : (long) owner << OWN_BITS | (number & ((1L << OWN_BITS) - 1));
  }

  void begin(Source source, ProbeRecord record) {
    if (source.depth == MOST_DEPTH) {
      throw new ProbeRecord.Corrupt("its regions nest too deep");
    }
    Name name = record.name(BEGIN_NAME_AT);
    if (source.depth == source.regions.size()) {
      source.regions.add(new Source.OpenRegion(name));
    }
    Source.OpenRegion region = source.regions.get(source.depth);
    region.name = name;
    region.number = record.i64(REGION_AT);
    region.parent = record.i64(PARENT_AT);
    region.tid = source.image.tid(record.tid());
    region.startNs = record.timeNs();
    source.depth++;
    version++;
  }

  void end(Source source, ProbeRecord record) {
    long endNs = record.timeNs();
    regionReads.check(record);
    Source.OpenRegion region = innermost(source);
    if (region.number != record.i64(REGION_AT) || endNs < region.startNs) {
      throw new ProbeRecord.Corrupt("a region's end does not match its start");
    }
    close(source, endNs);
    regionReads.write(source, record, endNs, id(source.number, region.number), region.name);
  }

  private static Source.OpenRegion innermost(Source source) {
    if (source.depth == 0) {
      throw new ProbeRecord.Corrupt("a region ends that never began");
    }
    return source.regions.get(source.depth - 1);
  }

  /// Writes the innermost region, with an end or [Cells#NULL].
  void close(Source source, long endNs) {
    write(source, innermost(source), rows).set(Regions.END_NS, endNs);
    source.depth--;
    version++;
  }

  void span(Source source, ProbeRecord record) {
    Image image = source.image;
    long id = id(image.number, record.i64(REGION_AT));
    long startNs = record.time(SPAN_START_AT);
    long endNs = record.timeNs();
    Name name = record.name(SPAN_NAME_AT);
    rows.row()
        .set(Regions.REGION_ID, id)
        .set(Regions.PARENT_ID, id(image.number, record.i64(PARENT_AT)))
        .set(Regions.NAME, name)
        .set(Regions.PID, image.pid)
        .set(Regions.TID, image.tid(record.tid()))
        .set(Regions.START_NS, startNs)
        .set(Regions.END_NS, endNs);
    regionReads.writeUncounted(image, endNs, image.tid(record.tid()), id, name);
  }

  void sample(Source source, ProbeRecord record) {
    sampleReads.check(record);
    long number = record.i64(REGION_AT);
    Source.OpenRegion open = source.depth == 0 ? null : innermost(source);
    sampleReads.write(
        source,
        record,
        record.timeNs(),
        id(source.number, number),
        open != null && open.number == number ? open.name : null);
  }

  void compare(Source source, ProbeRecord record) {
    String event =
        (record.i32(CHECK_SAMPLING_AT) == 0 ? regionReads : sampleReads)
            .eventOf(record.i32(CHECK_COUNTER_AT));
    long before = record.i64(CHECK_BEFORE_AT);
    long guarded = record.i64(CHECK_GUARDED_AT);
    long after = record.i64(CHECK_AFTER_AT);
    if ((guarded < before || guarded > after) && !source.guardedReadsWrong) {
      source.guardedReadsWrong = true;
      run.add(
          Incidents.row(
                  record.timeNs(),
                  Reads.TABLE.name(),
                  Incidents.READ_MISMATCH,
                  "a guarded read gave "
                      + guarded
                      + " between reads of "
                      + before
                      + " and "
                      + after
                      + " by read(2)")
              .set(Incidents.PID, source.image.pid)
              .set(Incidents.SUBJECT, event));
    }
  }

  private static TableWriter write(Source source, Source.OpenRegion region, TableWriter to) {
    return to.row()
        .set(Regions.REGION_ID, id(source.number, region.number))
        .set(Regions.PARENT_ID, id(source.number, region.parent))
        .set(Regions.NAME, region.name)
        .set(Regions.PID, source.image.pid)
        .set(Regions.TID, region.tid)
        .set(Regions.START_NS, region.startNs);
  }

  @Override
  public long version() {
    return version;
  }

  @Override
  public void write(TableWriter open) {
    for (Source source : sources) {
      source.regions.subList(0, source.depth).forEach(region -> write(source, region, open));
    }
  }
}
