import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;

/// Fills a store with made-up runs of one job, which have 2% noise and step by 6% every 500 runs.
/// Usage: Nightly.java STORE RUNS
final class Nightly {
  public static void main(String[] args) {
    Store store = Store.create(Path.of(args[0]));
    Random random = new Random(1);
    double levelNs = 1e9;
    for (int i = 0; i < Integer.parseInt(args[1]); i++) {
      levelNs *= i % 500 != 0 ? 1 : random.nextBoolean() ? 1.06 : 1 / 1.06;
      long ns = Math.round(levelNs * (1 + 0.02 * random.nextGaussian()));
      RunWriter run = store.newRun();
      run.finish(
          new Row(Runs.TABLE)
              .set(Runs.NAME, "nightly")
              .set(Runs.HOST, "host")
              .set(Runs.STATUS, Runs.COMPLETE)
              .set(Runs.SOURCE, "record")
              .set(Runs.TARGET, "command")
              .set(Runs.LABELS, Map.of("commit", HexFormat.of().toHexDigits(random.nextInt())))
              .set(Runs.ARGS_DIGEST, "0000")
              .set(Runs.EXIT_CODE, 0)
              .set(Runs.START_UNIX_NS, 1_700_000_000_000_000_000L + i * 300_000_000_000L)
              .set(Runs.DURATION_NS, ns)
              .set(Runs.WALL_NS, ns)
              .set(Runs.USER_NS, ns * 9 / 10)
              .set(Runs.SYSTEM_NS, ns / 20)
              .set(Runs.MAX_RSS_BYTES, (100 << 20) + random.nextInt(4 << 20)));
    }
  }
}
