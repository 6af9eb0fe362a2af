package dev.perfquet.formats.perf;

import java.nio.ByteBuffer;

/// Constants of linux/perf_event.h that describe records.
public final class PerfAbi {
  public static final int HEADER_BYTES = 8;

  public static final int RECORD_MMAP = 1;
  public static final int RECORD_LOST = 2;
  public static final int RECORD_COMM = 3;
  public static final int RECORD_EXIT = 4;
  public static final int RECORD_THROTTLE = 5;
  public static final int RECORD_FORK = 7;
  public static final int RECORD_SAMPLE = 9;
  public static final int RECORD_MMAP2 = 10;
  public static final int RECORD_LOST_SAMPLES = 13;
  public static final int RECORD_SWITCH = 14;
  public static final int RECORD_SWITCH_CPU_WIDE = 15;

  public static final int MISC_CPUMODE = 7;
  public static final int MISC_KERNEL = 1;
  public static final int MISC_USER = 2;
  public static final int MISC_COMM_EXEC = 0x2000;
  public static final int MISC_MMAP_DATA = 0x2000;
  public static final int MISC_MMAP_BUILD_ID = 0x4000;
  public static final int MISC_SWITCH_OUT = 0x2000;
  public static final int MISC_SWITCH_PREEMPT = 0x4000;

  public static final long SAMPLE_IP = 1;
  public static final long SAMPLE_TID = 2;
  public static final long SAMPLE_TIME = 4;
  public static final long SAMPLE_ADDR = 8;
  public static final long SAMPLE_READ = 0x10;
  public static final long SAMPLE_CALLCHAIN = 0x20;
  public static final long SAMPLE_ID = 0x40;
  public static final long SAMPLE_CPU = 0x80;
  public static final long SAMPLE_PERIOD = 0x100;
  public static final long SAMPLE_STREAM_ID = 0x200;
  public static final long SAMPLE_RAW = 0x400;
  public static final long SAMPLE_IDENTIFIER = 0x10000;

  public static final long FORMAT_ENABLED = 1;
  public static final long FORMAT_RUNNING = 2;
  public static final long FORMAT_ID = 4;
  public static final long FORMAT_GROUP = 8;
  public static final long FORMAT_LOST = 16;

  /// In a call chain, values from here to -1 are not addresses: they say whose addresses follow.
  public static final long CONTEXT_MAX = -4095;

  public static final long CONTEXT_KERNEL = -128;
  public static final long CONTEXT_USER = -512;

  private PerfAbi() {}

  public static int type(ByteBuffer records, int at) {
    return records.getInt(at);
  }

  public static int misc(ByteBuffer records, int at) {
    return records.getChar(at + 4);
  }

  /// Returns a record's size, its header included.
  public static int size(ByteBuffer records, int at) {
    return records.getChar(at + 6);
  }
}
