package dev.perfquet.recorder.events;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/// Encodes the terms of `pmu/term=value,.../` by one PMU's `format` and `events` files.
final class PmuTerms {
  private static final List<String> CONFIGS = List.of("config", "config1", "config2", "config3");

  private final Pmu pmu;
  private final boolean hybrid;
  private final long[] configs = new long[CONFIGS.size()];
  private final Set<String> unanswered = new TreeSet<>();
  private int type;

  @Nullable String name;
  @Nullable String unit;
  double scale = 1;
  Event.@Nullable Rate rate;

  PmuTerms(Pmu pmu, boolean hybrid, String terms) {
    this.pmu = pmu;
    this.hybrid = hybrid;
    this.type = pmu.type();
    apply(terms);
    if (!unanswered.isEmpty()) {
      throw new BadInputException("it needs a value for " + String.join(" and ", unanswered));
    }
  }

  /// Encodes a generic event. On a hybrid CPU, the upper half of its config picks the core type.
  static Event.Encoding generic(Pmu pmu, boolean hybrid, int type, long config) {
    return new Event.Encoding(
        pmu, type, List.of(hybrid ? (long) pmu.type() << 32 | config : config));
  }

  Event.Encoding encoding() {
    return new Event.Encoding(pmu, type, Arrays.stream(configs).boxed().toList());
  }

  private void apply(String terms) {
    for (String term : terms.split(",", -1)) {
      String[] pair = term.split("=", 2);
      if (!term.isBlank()) {
        apply(pair[0].strip(), pair.length == 2 ? pair[1].strip() : null);
      }
    }
  }

  private void apply(String key, @Nullable String value) {
    String format =
        Proc.names(pmu.folder().resolve("format")).contains(key)
            ? Proc.text(pmu.folder().resolve("format").resolve(key))
            : null;
    unanswered.remove(key);
    if ("?".equals(value)) {
      unanswered.add(key);
    } else if (format != null) {
      deposit(key, format, value == null ? 1 : number(key, value));
    } else if (value == null) {
      applyName(key);
    } else if (CONFIGS.contains(key)) {
      configs[CONFIGS.indexOf(key)] = number(key, value);
    } else {
      switch (key) {
        case "name" -> name = value.replace("'", "");
        case "period", "freq" -> rate = new Event.Rate(number(key, value), key.equals("freq"));
        default -> throw unknown(key);
      }
    }
  }

  private void applyName(String key) {
    Path alias = pmu.alias(key);
    int hardware = GenericEvents.hardware(key);
    int generic = hardware >= 0 ? hardware : GenericEvents.cache(key);
    if (alias != null) {
      apply(Objects.requireNonNullElse(Proc.text(alias), ""));
      unit = Proc.text(Path.of(alias + ".unit"));
      scale =
          Double.parseDouble(Objects.requireNonNullElse(Proc.text(Path.of(alias + ".scale")), "1"));
    } else if (pmu.core() && generic >= 0) {
      type = hardware >= 0 ? GenericEvents.TYPE_HARDWARE : GenericEvents.TYPE_CACHE;
      configs[0] = generic(pmu, hybrid, type, generic).config(0);
    } else if (EventParser.RAW.matcher(key).matches()) {
      configs[0] = EventParser.raw(key);
    } else {
      throw unknown(key);
    }
  }

  private BadInputException unknown(String key) {
    List<String> terms = Proc.names(pmu.folder().resolve("format"));
    return new BadInputException(
        "the PMU "
            + pmu.name()
            + " has no term or event '"
            + key
            + "'"
            + (terms.isEmpty() ? "" : "; its terms are " + String.join(", ", terms)));
  }

  /// Spreads a value, low bits first, over a format such as `config:0-7,32-35`.
  private void deposit(String key, String format, long value) {
    String[] parts = format.split(":", 2);
    int field = CONFIGS.indexOf(parts[0]);
    if (field < 0) {
      throw new BadInputException(
          "its term '" + key + "' sets " + parts[0] + ", which perfquet does not support");
    }
    BitSet bits = Proc.ranges(parts[1]);
    long rest = value;
    for (int bit = bits.nextSetBit(0); bit >= 0; bit = bits.nextSetBit(bit + 1)) {
      configs[field] = (configs[field] & ~(1L << bit)) | (rest & 1) << bit;
      rest >>>= 1;
    }
    if (rest != 0) {
      throw new BadInputException(
          key
              + "=0x"
              + Long.toHexString(value)
              + " does not fit in its "
              + bits.cardinality()
              + " bits");
    }
  }

  private static long number(String key, String value) {
    try {
      return value.toLowerCase(Locale.ROOT).startsWith("0x")
          ? Long.parseUnsignedLong(value.substring(2), 16)
          : Long.parseUnsignedLong(value);
    } catch (NumberFormatException e) {
      throw new BadInputException(key + "=" + value + " is not a decimal or 0x number");
    }
  }
}
