package dev.perfquet.recorder.linux;

/// Waits for descriptors to be readable, without allocating. It belongs to the thread that made it.
public final class Poller implements AutoCloseable {
  private static final int ENTRY_BYTES = 8;
  private static final int TIMESPEC_BYTES = 16;
  private static final short POLLIN = 1;
  private static final short POLLHUP = 0x10;

  private final Struct memory;
  private final int slots;

  public Poller(int slots) {
    this.slots = slots;
    memory = new Struct(TIMESPEC_BYTES + slots * ENTRY_BYTES);
    for (int slot = 0; slot < slots; slot++) {
      watch(slot, -1);
    }
  }

  private static int at(int slot) {
    return TIMESPEC_BYTES + slot * ENTRY_BYTES;
  }

  /// Puts a descriptor in a slot, or -1 for none.
  public void watch(int slot, int fd) {
    memory.bytes.putInt(at(slot), fd).putShort(at(slot) + 4, POLLIN);
  }

  public void await(long timeoutNs) {
    long ns = Math.max(0, timeoutNs);
    memory.bytes.putLong(0, ns / 1_000_000_000).putLong(8, ns % 1_000_000_000);
    Syscall.require(
        Syscall.PPOLL.call(memory.address + TIMESPEC_BYTES, slots, memory.address), "cannot poll");
  }

  /// Returns whether a read would not block.
  public boolean ready(int slot) {
    return memory.bytes.getShort(at(slot) + 6) != 0;
  }

  public boolean hungUp(int slot) {
    return (memory.bytes.getShort(at(slot) + 6) & POLLHUP) != 0;
  }

  @Override
  public void close() {
    memory.close();
  }
}
