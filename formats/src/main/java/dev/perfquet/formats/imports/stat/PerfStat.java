package dev.perfquet.formats.imports.stat;

import dev.perfquet.formats.imports.input.Bounded;
import dev.perfquet.formats.imports.input.Destination;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Runs;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// The output of `perf stat -x` and `perf stat -j`.
public final class PerfStat implements Format {
  private static final Pattern STARTED =
      Pattern.compile("\\W*# started on \\w+ (\\w+) +(\\d+ [\\d:]+ \\d{4}).*");

  @Override
  public String source() {
    return "perf-stat";
  }

  @Override
  public boolean recognises(String head) {
    return JsonLines.recognises(head) || SeparatedLines.detect(head) != null;
  }

  @Override
  public void read(List<Input> files, Destination run) {
    for (Input file : files) {
      try {
        new Reading(file, run).read();
      } catch (IOException e) {
        throw file.unreadable(e);
      }
    }
  }

  private static final class Reading {
    private final Input file;
    private final Destination run;
    private final Set<String> working = new HashSet<>();
    private @Nullable Interval interval;
    private @Nullable String repeated;
    private long line;

    /// The interval before the one being read, how many have ended, and whether all were alike.
    private @Nullable Interval previous;

    private long closed;
    private boolean regular = true;

    Reading(Input file, Destination run) {
      this.file = file;
      this.run = run;
    }

    void read() throws IOException {
      String head = file.head();
      SeparatedLines separated = JsonLines.recognises(head) ? null : SeparatedLines.detect(head);
      JsonLines json = new JsonLines(this::add);
      boolean cut = false;
      try (Bounded bounded = new Bounded(file, file.text());
          BufferedReader lines = new BufferedReader(bounded)) {
        while (lines.readLine() instanceof String text) {
          bounded.recordEnded(++line);
          if (text.contains("# started on")) {
            started(text);
          } else if (separated == null) {
            json.read(text);
          } else if (separated.parse(text) instanceof Count count) {
            add(count);
          } else if (separated.damaged(text, interval != null)) {
            cut = bounded.midLine() && lines.read() < 0;
            if (!cut) {
              add(null);
            }
          }
        }
        cut |= json.finish(bounded.midLine());
      }
      if (interval == null) {
        throw file.bad(
            cut
                ? "it was cut short before its first count. Copy it again"
                : "it has no counts. Run perf stat without --metric-only");
      }
      // Part of an interval would make the events' totals cover different times.
      boolean partial =
          previous != null
              && !interval.repeats(previous)
              && (cut || stopsEarly(interval, previous));
      if (!partial) {
        close(interval);
      }
      if (cut || partial) {
        run.info().set(Runs.STATUS, Runs.INTERRUPTED);
        run.notices()
            .accept(
                file.shown()
                    + ": perf did not finish this file, or it was cut short. Its whole "
                    + (previous == null ? "counts" : "intervals")
                    + " are kept, as an interrupted run");
      }
      if (repeated != null) {
        run.notices()
            .accept(
                file.shown()
                    + ": "
                    + Input.quote(repeated)
                    + " was counted more than once. Of such counts, the one that ran longest is kept");
      }
    }

    /// `-a --per-thread` leaves out idle threads, so one interval says little of the next.
    private boolean stopsEarly(Interval last, Interval before) {
      return regular && last.begins(before) && (closed > 1 || !before.byThread());
    }

    private void started(String text) {
      if (interval != null) {
        throw file.bad(
            line,
            "a second run of perf stat starts here, as with --append. Put each run in a file of its own");
      }
      Matcher date = STARTED.matcher(text);
      try {
        if (date.matches()) {
          // perf gives the local time, and not its zone.
          long seconds =
              LocalDateTime.parse(
                      date.group(1) + " " + date.group(2),
                      DateTimeFormatter.ofPattern("MMM d HH:mm:ss yyyy", Locale.ENGLISH))
                  .atZone(ZoneId.systemDefault())
                  .toEpochSecond();
          run.info()
              .set(
                  Runs.START_UNIX_NS,
                  Math.min(
                      Math.multiplyExact(seconds, 1_000_000_000L),
                      run.info().number(Runs.START_UNIX_NS, Long.MAX_VALUE)));
        }
      } catch (java.time.DateTimeException | ArithmeticException e) {
        // It is only a comment. The run's date stays unknown.
      }
    }

    private void add(@Nullable Count count) {
      if (count == null) {
        throw file.bad(
            line,
            "this count lacks a field, or has a number that is rounded or unreadable. perf writes value, unit, event, running time and percentage: import the file as it wrote it");
      }
      if (interval == null) {
        interval = new Interval(run.writer(), 0, count.timeNs());
      }
      if (count.timeNs() == Cells.NULL && interval.endNs != Cells.NULL) {
        // --summary repeats what the intervals hold.
        return;
      }
      if (count.timeNs() != interval.endNs) {
        if (count.timeNs() < interval.endNs || interval.endNs == Cells.NULL) {
          throw file.bad(
              line,
              "time goes backwards, so the rows were sorted or are of several runs. Import each file as perf wrote it");
        }
        close(interval);
        interval = new Interval(run.writer(), interval.endNs, count.timeNs());
      }
      if (interval.full()) {
        throw file.bad(line, "an interval has more counts than the limit of 200,000");
      }
      if (!interval.add(count)) {
        repeated = count.event();
      }
    }

    private void close(Interval ended) {
      regular = regular && (previous == null || ended.repeats(previous));
      previous = ended;
      closed++;
      ended.zeroIdleTasks(working);
      long endNs = ended.write();
      if (endNs > run.info().number(Runs.DURATION_NS, 0)) {
        run.info().set(Runs.DURATION_NS, endNs);
      }
    }
  }
}
