import dev.perfquet.probe.Region;
import java.util.Arrays;

/// Prints the median cost in ns of an empty region, in bursts that fit the ring.
final class Regions {
  private static final int BURST = 5000;

  public static void main(String[] arguments) throws InterruptedException {
    long[] costs = new long[81];
    for (int i = 0; i < costs.length; i++) {
      long startNs = System.nanoTime();
      burst();
      costs[i] = System.nanoTime() - startNs;
      Thread.sleep(30);
    }
    Arrays.sort(costs);
    System.out.println(costs[costs.length / 2] / (double) BURST);
  }

  private static void burst() {
    for (int i = 0; i < BURST; i++) {
      Region.open("step").close();
    }
  }
}
