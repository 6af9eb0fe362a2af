package dev.perfquet.recorder;

import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.recorder.gpu.DeviceCounters;
import dev.perfquet.recorder.gpu.DeviceNumbers;
import dev.perfquet.recorder.gpu.NvmlMonitor;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// What the recorder itself reads from GPUs: hardware counters under a lease, and the driver's view
/// of NVIDIA devices.
final class GpuFeed implements Feed, DeviceCounters.Rows {
  private final RunWriter run;
  private final RowWriter writer;
  private final DeviceNumbers numbers;
  private final Setup setup;
  private final boolean wholeHost;
  private final Consumer<String> notices;
  private long startNs;
  private long startUnixNs;
  private @Nullable NvmlMonitor nvml;
  private boolean stopped;

  GpuFeed(
      RunWriter run,
      RowWriter writer,
      DeviceNumbers numbers,
      Setup setup,
      RecordOptions options,
      Consumer<String> notices) {
    this.run = run;
    this.writer = writer;
    this.numbers = numbers;
    this.setup = setup;
    this.notices = notices;
    wholeHost = options.gpu && options.target instanceof Target.WholeSystem;
  }

  @Override
  public void start(long monotonicNs, long unixNs) {
    startNs = monotonicNs;
    startUnixNs = unixNs;
    if (setup.counters != null) {
      setup.counters.start(monotonicNs, unixNs, this);
    }
    if (wholeHost || setup.counters != null) {
      watchNvidia();
    }
  }

  /// Starts asking NVML, unless that has been done. Any thread may call it.
  synchronized void watchNvidia() {
    if (nvml == null && !stopped) {
      nvml = new NvmlMonitor(this, startNs, startUnixNs, wholeHost);
    }
  }

  @Override
  public void stop(long endNs) {
    NvmlMonitor started;
    synchronized (this) {
      stopped = true;
      started = nvml;
    }
    if (setup.counters != null) {
      setup.counters.stop();
    }
    if (setup.leases != null) {
      setup.leases.release();
    }
    if (started != null) {
      started.stop();
    }
  }

  @Override
  public void complete(Map<String, String> settings) {
    if (setup.counters != null) {
      settings.putAll(setup.counters.complete(run, notices));
    }
  }

  @Override
  public void write(BiConsumer<RunWriter, DeviceNumbers> task) {
    writer.execute(() -> task.accept(run, numbers));
  }

  @Override
  public void fail(Throwable cause) {
    writer.fail(cause);
  }
}
