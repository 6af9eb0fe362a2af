package dev.perfquet.recorder.probe;

/// The layouts of the probe's protocol.h. A name that ends in `_AT` is an offset in bytes.
final class Protocol {
  static final int VERSION = 1;
  static final int MOST_COUNTERS = 24;
  static final int MOST_DEPTH = 256;

  // struct pq_config and struct pq_encoding
  static final int SOCKET_NAME_BYTES = 24;
  static final int TOKEN_BYTES = 16;
  static final int CONFIG_BYTES = 48;
  static final int ENCODING_BYTES = 64;
  static final int PLAIN = 0;
  static final int SLOTS = 1;
  static final int METRIC = 2;

  // struct pq_hello
  static final int HELLO_BYTES = 32;
  static final int HELLO_PID_AT = 4;
  static final int HELLO_TOKEN_AT = 8;
  static final int HELLO_IMAGE_AT = 24;

  // struct pq_ring
  static final int HEAD_AT = 0;
  static final int TAIL_AT = 128;
  static final int TALLIES_AT = 256;
  static final int DATA_AT = 4096;

  enum Tally {
    LOST_REGIONS,
    LOST_SAMPLES,
    LOST_OPS,
    LOST_WAITS,
    MISDELIVERED,
    UNSAMPLED_THREADS,
    QUEUES_MADE,
    QUEUES_RELEASED,
    EVENTS_MADE,
    EVENTS_RELEASED;

    /// Returns its place in the ring's array, which this enum mirrors.
    @SuppressWarnings("EnumOrdinal")
    int index() {
      return ordinal();
    }
  }

  // struct pq_record and enum pq_type
  static final int SIZE_AT = 2;
  static final int TID_AT = 4;
  static final int TIME_AT = 8;
  static final int PAD = 0;
  static final int BEGIN = 1;
  static final int END = 2;
  static final int ABANDON = 3;
  static final int SPAN = 4;
  static final int SAMPLE = 5;
  static final int CHECK = 6;
  static final int NAME = 7;
  static final int DEVICE = 8;
  static final int LAUNCH = 9;
  static final int DONE = 10;
  static final int RUNNING = 11;
  static final int WAIT = 12;
  static final int WAITED = 13;
  static final int NOTICE = 14;
  static final int WAIT_FAILED = 15;
  static final int DID_NOT_WAIT = 16;

  // struct pq_begin, pq_span and pq_counts
  static final int REGION_AT = 16;
  static final int PARENT_AT = 24;
  static final int BEGIN_NAME_AT = 32;
  static final int SPAN_START_AT = 32;
  static final int SPAN_NAME_AT = 40;
  static final int CPU_AT = 24;
  static final int COUNT_AT = 28;
  static final int DELTAS_AT = 32;

  // struct pq_delta and enum pq_method
  static final int DELTA_BYTES = 16;
  static final int FIRST_METHOD_AT = 8;
  static final int LAST_METHOD_AT = 9;
  static final int PAUSED_AT = 10;
  static final int RETRIES_AT = 12;
  static final int NONE = 0;
  static final int SYSCALL = 2;
  static final int ELSEWHERE = 3;

  // struct pq_check
  static final int CHECK_SAMPLING_AT = 16;
  static final int CHECK_COUNTER_AT = 20;
  static final int CHECK_BEFORE_AT = 24;
  static final int CHECK_GUARDED_AT = 32;
  static final int CHECK_AFTER_AT = 40;

  // enum pq_api, pq_status, pq_op_flag and pq_news
  static final int CUDA = 0;
  static final int OPENCL = 1;
  static final int FAILED = 1;
  static final int REFUSED = 2;
  static final int AT_EXIT = 3;
  static final int TENTATIVE = 1;
  static final int GRAPH = 2;
  static final int UNORDERED = 4;
  static final int DEVICE_CLOCK = 8;
  static final int NO_CUPTI = 0;
  static final int CUPTI_BUSY = 1;
  static final int FLUSHED = 3;
  static final int UNWATCHED = 4;
  static final int LAUNCHES_BLOCK = 1;

  // struct pq_name, pq_wait, pq_device, pq_running and pq_notice
  static final int KEY_AT = 16;
  static final int TEXT_AT = 24;
  static final int WAIT_API_AT = 24;
  static final int WAIT_DEVICE_AT = 28;
  static final int WAIT_STREAM_AT = 32;
  static final int DEVICE_API_AT = 16;
  static final int DEVICE_NUMBER_AT = 20;
  static final int DEVICE_UUID_AT = 24;
  static final int DEVICE_NAME_AT = 72;
  static final int DEVICE_DRIVER_AT = 200;
  static final int RUNNING_API_AT = 20;
  static final int RUNNING_ASKED_AT = 24;
  static final int NEWS_AT = 16;
  static final int NEWS_CODE_AT = 20;

  // struct pq_launch and pq_done
  static final int CORRELATION_AT = 16;
  static final int API_AT = 20;
  static final int KIND_AT = 21;
  static final int FLAGS_AT = 22;
  static final int STATUS_AT = 23;
  static final int OP_DEVICE_AT = 24;
  static final int STREAM_AT = 28;
  static final int OP_NAME_AT = 32;
  static final int BYTES_AT = 40;
  static final int GRID_AT = 48;
  static final int BLOCK_AT = 72;
  static final int CALL_NS_AT = 84;
  static final int QUEUED_AT = 88;
  static final int START_AT = 96;
  static final int END_AT = 104;
  static final int DONE_BYTES = 112;

  private Protocol() {}
}
