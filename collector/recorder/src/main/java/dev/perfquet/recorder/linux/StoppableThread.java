package dev.perfquet.recorder.linux;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A thread that polls, and is told to stop through a descriptor.
public final class StoppableThread {
  private final int stopFd =
      (int)
          Syscall.require(Syscall.EVENTFD2.call(0, Syscall.O_CLOEXEC, 0), "cannot make an eventfd");
  private final Thread.Builder builder;
  private @Nullable Thread thread;

  public StoppableThread(String name, Consumer<Throwable> failures) {
    builder =
        Thread.ofPlatform()
            .name(name)
            .daemon()
            .uncaughtExceptionHandler((_, e) -> failures.accept(e));
  }

  public void start(Runnable body) {
    thread = builder.start(body);
  }

  /// Returns a descriptor that is readable once the thread should stop.
  public int stopFd() {
    return stopFd;
  }

  /// Tells the thread to stop, and waits until it has.
  public void stop() {
    try (Struct one = new Struct(8)) {
      one.bytes.putLong(0, 1);
      Syscall.WRITE.call(stopFd, one.address, 8);
      Objects.requireNonNull(thread).join();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    Syscall.close(stopFd);
  }
}
