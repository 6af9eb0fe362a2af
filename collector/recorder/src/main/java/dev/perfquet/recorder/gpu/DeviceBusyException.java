package dev.perfquet.recorder.gpu;

import dev.perfquet.formats.PerfquetException;

/// Another profiler has a device.
public final class DeviceBusyException extends PerfquetException {
  private static final long serialVersionUID = 1;

  private final String holder;

  DeviceBusyException(String device, String holder) {
    super(device + " is held by " + holder);
    this.holder = holder;
  }

  public String holder() {
    return holder;
  }
}
