import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.GpuOps;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Samples;
import dev.perfquet.formats.table.Stacks;
import dev.perfquet.formats.table.Switches;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/// Adds one made-up run to a store. Of its rows, 55% are samples in 100,000 stacks, 40% switches of
/// 13 threads on each of 16 CPUs (-Dcpus), and 5% kernels of 1,000 names. Usage: Huge.java STORE ROWS
final class Huge {
  private static final int STACKS = 100_000;
  private static final int CPUS = Integer.getInteger("cpus", 16);
  private static final long TURN_NS = 200_000;

  public static void main(String[] args) {
    SplittableRandom random = new SplittableRandom(1);
    List<String> names = IntStream.range(0, 5_000).mapToObj(i -> "module::step_" + i).toList();
    RunWriter run = Store.create(Path.of(args[0])).newRun();
    List<String> frames = new ArrayList<>(List.of("main"));
    String[] leaves = new String[STACKS];
    for (int id = 0; id < STACKS; id++) {
      frames.subList(Math.clamp(frames.size() - random.nextInt(4), 1, 30), frames.size()).clear();
      frames.add(names.get(random.nextInt(names.size())));
      frames.add(leaves[id] = names.get(random.nextInt(names.size())));
      run.add(
          new Row(Stacks.TABLE)
              .set(Stacks.STACK_ID, id)
              .set(Stacks.FRAMES, frames)
              .set(Stacks.TRUNCATED, false));
      run.pace(0);
    }
    int[] holders = IntStream.range(0, CPUS).toArray();
    long turns = Long.parseLong(args[1]) / 20;
    for (long turn = 0; turn < turns; turn++) {
      long ns = turn * TURN_NS;
      for (int i = 0; i < 8; i++) {
        int cpu = (int) ((turn * 4 + i / 2) % CPUS);
        holders[cpu] = i % 2 == 0 ? holders[cpu] : cpu + CPUS * random.nextInt(13);
        run.table(Switches.TABLE)
            .row()
            .set(Switches.TIME_NS, ns + i * 1_000L + random.nextInt(1_000))
            .set(Switches.CPU, cpu)
            .set(Switches.PID, 100)
            .set(Switches.TID, 100 + holders[cpu])
            .setText(
                Switches.KIND,
                i % 2 == 1 ? Switches.IN : random.nextInt(8) == 0 ? Switches.PREEMPTED : "blocked");
      }
      for (int i = 0; i < 11; i++) {
        int stack = (int) Math.pow(STACKS, random.nextDouble()) - 1;
        run.table(Samples.TABLE)
            .row()
            .set(Samples.TIME_NS, ns + i * 10_000L + random.nextInt(10_000))
            .set(Samples.PID, 100)
            .set(Samples.TID, 100 + holders[i])
            .setText(Samples.COMM, "worker")
            .setText(Samples.EVENT, "cpu-clock")
            .set(Samples.PERIOD, TURN_NS)
            .set(Samples.STACK_ID, stack)
            .setText(Samples.SYMBOL, leaves[stack])
            .setText(Samples.MODULE, "/bin/huge");
      }
      run.table(GpuOps.TABLE)
          .row()
          .setText(GpuOps.KIND, GpuOps.KERNEL)
          .set(GpuOps.DEVICE, 0)
          .set(GpuOps.STREAM, turn % 4)
          .setText(GpuOps.NAME, names.get(random.nextInt(1_000)))
          .set(GpuOps.PID, 100)
          .set(GpuOps.TID, 100)
          .set(GpuOps.LAUNCH_NS, ns)
          .set(GpuOps.START_NS, ns + 5_000)
          .set(GpuOps.END_NS, ns + 50_000 + random.nextInt(100_000))
          .setText(GpuOps.STATUS, "complete");
      run.pace(ns);
    }
    run.finish(
        new Row(Runs.TABLE)
            .set(Runs.NAME, "huge")
            .set(Runs.STATUS, Runs.COMPLETE)
            .set(Runs.SOURCE, "record")
            .set(Runs.TARGET, "process")
            .set(Runs.START_UNIX_NS, 1_700_000_000_000_000_000L)
            .set(Runs.DURATION_NS, turns * TURN_NS)
            .set(Runs.CPUS, CPUS)
            .set(Runs.SETTINGS, Map.of(Runs.HAS_SWITCHES, "true")));
  }
}
