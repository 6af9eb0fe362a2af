package dev.perfquet.recorder.events;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/// The events that the kernel knows by number on every machine.
final class GenericEvents {
  static final int TYPE_HARDWARE = 0;
  static final int TYPE_CACHE = 3;

  // In each list, an entry's place is its number, and a bar separates its spellings.
  private static final List<String> HARDWARE =
      List.of(
          "cycles|cpu-cycles",
          "instructions",
          "cache-references",
          "cache-misses",
          "branches|branch-instructions",
          "branch-misses",
          "bus-cycles",
          "stalled-cycles-frontend|idle-cycles-frontend",
          "stalled-cycles-backend|idle-cycles-backend",
          "ref-cycles");
  private static final List<String> SOFTWARE =
      List.of(
          "cpu-clock",
          "task-clock",
          "page-faults|faults",
          "context-switches|cs",
          "cpu-migrations|migrations",
          "minor-faults",
          "major-faults",
          "alignment-faults",
          "emulation-faults",
          "dummy",
          "bpf-output",
          "cgroup-switches");
  private static final List<String> CACHES =
      List.of(
          "l1-dcache|l1-d|l1d|l1-data",
          "l1-icache|l1-i|l1i|l1-instruction",
          "llc|l2",
          "dtlb|d-tlb|data-tlb",
          "itlb|i-tlb|instruction-tlb",
          "branch|bpu|btb|bpc",
          "node");
  private static final List<String> OPERATIONS =
      List.of(
          "load|loads|read",
          "store|stores|write",
          "prefetch|prefetches|speculative-read|speculative-load");
  private static final List<String> RESULTS = List.of("refs|reference|ops|access", "misses|miss");

  private GenericEvents() {}

  static int hardware(String name) {
    return place(HARDWARE, name);
  }

  static int software(String name) {
    return place(SOFTWARE, name);
  }

  /// Returns the config of a name such as `L1-dcache-load-misses`, or -1.
  static int cache(String name) {
    Matcher parts =
        Pattern.compile(
                "(" + any(CACHES) + ")(?:-(" + any(OPERATIONS) + "))?(?:-(" + any(RESULTS) + "))?",
                Pattern.CASE_INSENSITIVE)
            .matcher(name);
    if (!parts.matches()) {
      return -1;
    }
    int operation = parts.group(2) == null ? 0 : place(OPERATIONS, parts.group(2));
    int result = parts.group(3) == null ? 0 : place(RESULTS, parts.group(3));
    return place(CACHES, parts.group(1)) | operation << 8 | result << 16;
  }

  private static String any(List<String> entries) {
    return String.join("|", entries);
  }

  private static int place(List<String> entries, String name) {
    String wanted = "|" + name.toLowerCase(Locale.ROOT) + "|";
    return IntStream.range(0, entries.size())
        .filter(i -> !name.contains("|") && ("|" + entries.get(i) + "|").contains(wanted))
        .findFirst()
        .orElse(-1);
  }
}
