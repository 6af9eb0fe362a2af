import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/// 500 threads that each work a little and sleep a little.
final class Crowd {
  public static void main(String[] arguments) throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      threads.add(Thread.ofPlatform().start(Crowd::work));
    }
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private static void work() {
    for (int i = 0; i < 200; i++) {
      IntStream.range(0, 500).mapToObj(Integer::toString).sorted().toList();
      LockSupport.parkNanos(5_000_000);
    }
  }
}
