package dev.perfquet.recorder;

import dev.perfquet.formats.Deadline;
import dev.perfquet.recorder.events.Event;
import dev.perfquet.recorder.watch.Policy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// Everything that a recording can be asked for. The fields hold the defaults.
public final class RecordOptions {
  public Target target = new Target.Launched();

  /// The command's arguments, raw as [Starter] takes them. With another target, it only sets the
  /// run's length.
  public List<String> command = List.of();

  /// Whether the command's input and output are /dev/null. Its stderr stays.
  public boolean silenced;

  public @Nullable String name;
  public Map<String, String> labels = Map.of();
  public List<Deadline> deadlines = List.of();

  /// Lists of events to sample and count. With none, cycles or cpu-clock is sampled.
  public List<String> sampled = List.of();

  /// Lists of events to count only.
  public List<String> counted = List.of();

  public Event.@Nullable Rate rate;
  public boolean samples = true;
  public boolean stacks;
  public boolean switches = true;
  public long intervalNs = TimeUnit.SECONDS.toNanos(1);
  public @Nullable Long durationNs;

  /// Each ring's size, or 0 to let the recorder choose.
  public int ringBytes;

  public List<Path> debugFolders = List.of();

  /// The events to read over each region, `none`, or null for the usual ones.
  public @Nullable String regionEvents;

  /// The event by which each thread samples itself.
  public @Nullable String selfSample;

  public boolean locks;

  /// Whether to record wake-ups, or null to do so where that is allowed and costs the target
  /// nothing extra.
  public @Nullable Boolean wakeups;

  /// Turns of one job in one store never overlap.
  public @Nullable String job;

  public boolean gpu = true;

  /// The GPU counters to sample, or `default`, or null for none.
  public @Nullable String gpuCounters;

  /// The devices to count on, or none for all.
  public List<Integer> gpuDevices = List.of();

  /// How long to queue for a busy device.
  public long waitNs;

  public Policy onOverrun = Policy.REPORT_ONLY;
}
