package dev.perfquet.recorder.events;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Glob;
import dev.perfquet.recorder.linux.Advice;
import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Reads perf's event syntax: generic, cache and raw events, `pmu/term=value/`, tracepoints,
/// `{groups}` and `:modifiers`.
public final class EventParser {
  static final Pattern RAW = Pattern.compile("r(0x)?\\p{XDigit}{1,16}");

  private static final String MODIFIERS = "ukhpDGHIe";

  private final Pmus pmus;
  private final Supplier<@Nullable Path> tracepoints;

  /// `tracepoints` gives tracefs's `events` folder, and is asked only if a tracepoint is named.
  public EventParser(Pmus pmus, Supplier<@Nullable Path> tracepoints) {
    this.pmus = pmus;
    this.tracepoints = tracepoints;
  }

  static long raw(String name) {
    return Long.parseUnsignedLong(name.substring(name.startsWith("r0x") ? 3 : 1), 16);
  }

  /// Returns the groups in a comma-separated list. An event outside braces is a group of one.
  public List<List<Event>> parse(String list) {
    List<List<Event>> groups = new ArrayList<>();
    for (String item : split(list)) {
      int close = item.lastIndexOf('}');
      if (item.startsWith("{") && close > 0) {
        String shared = item.substring(close + 1).replaceFirst("^:", "");
        groups.add(
            split(item.substring(1, close)).stream()
                .flatMap(member -> events(member, shared).stream())
                .toList());
      } else {
        events(item, "").forEach(event -> groups.add(List.of(event)));
      }
    }
    return groups;
  }

  /// Returns the one event that a name stands for.
  public Event one(String name) {
    return parse(name).getFirst().getFirst();
  }

  private static List<String> split(String list) {
    List<String> items = new ArrayList<>();
    int depth = 0;
    boolean inTerms = false;
    int start = 0;
    for (int i = 0; i <= list.length(); i++) {
      char c = i < list.length() ? list.charAt(i) : ',';
      depth += c == '{' ? 1 : c == '}' ? -1 : 0;
      inTerms ^= c == '/';
      if (c == ',' && depth == 0 && !inTerms) {
        items.add(list.substring(start, i).strip());
        start = i + 1;
      }
    }
    if (depth != 0 || inTerms || items.contains("")) {
      throw new BadInputException(
          "cannot read the events '"
              + list
              + "': "
              + (inTerms
                  ? "a '/' is not closed"
                  : depth != 0 ? "the braces do not match" : "one of them is empty"));
    }
    return items;
  }

  private List<Event> events(String text, String shared) {
    try {
      return text.contains("/") ? List.of(withTerms(text, shared)) : plain(text, shared);
    } catch (BadInputException e) {
      throw new BadInputException("cannot use the event '" + text + "': " + e.getMessage());
    }
  }

  private List<Event> plain(String text, String shared) {
    String[] parts = text.split(":", 3);
    Event known = byName(parts[0]);
    if (known != null && parts.length <= 2) {
      return List.of(modified(known, ":", (parts.length == 2 ? parts[1] : "") + shared));
    }
    if (parts.length == 1 || parts[1].matches("[" + MODIFIERS + "]*")) {
      throw new BadInputException(
          "this host has no such event. Give a generic name such as cycles, rNNNN, pmu/term=value/ or a tracepoint such as sched:sched_switch");
    }
    return tracepoints(parts[0], parts[1]).stream()
        .map(event -> modified(event, ":", (parts.length == 3 ? parts[2] : "") + shared))
        .toList();
  }

  private @Nullable Event byName(String name) {
    int software = GenericEvents.software(name);
    if (software >= 0) {
      return new Event(
          name,
          List.of(PmuTerms.generic(Pmu.SOFTWARE, false, Pmu.SOFTWARE.type(), software)),
          "",
          software <= Event.TASK_CLOCK ? "ns" : null,
          1,
          null);
    }
    int hardware = GenericEvents.hardware(name);
    int config = hardware >= 0 ? hardware : GenericEvents.cache(name);
    if (config >= 0) {
      int type = hardware >= 0 ? GenericEvents.TYPE_HARDWARE : GenericEvents.TYPE_CACHE;
      return new Event(
          name,
          pmus.cores().stream()
              .map(pmu -> PmuTerms.generic(pmu, pmus.hybrid(), type, config))
              .toList(),
          "",
          null,
          1,
          null);
    }
    List<Pmu> owners =
        RAW.matcher(name).matches()
            ? pmus.cores()
            : pmus.all().stream().filter(pmu -> pmu.alias(name) != null).toList();
    return owners.isEmpty() ? null : onPmus(name, owners, name);
  }

  private Event withTerms(String text, String shared) {
    String[] parts = text.split("/", 3);
    String modifiers = parts[2].replaceFirst("^:", "") + shared;
    List<Pmu> named = pmus.named(parts[0]);
    Event base = named.isEmpty() ? byName(parts[0]) : null;
    if (base != null) {
      // As in cycles/period=100000/: the terms can only rename the event or set its rate.
      PmuTerms terms = new PmuTerms(Pmu.SOFTWARE, false, parts[1]);
      if (terms.encoding().configs().stream().anyMatch(config -> config != 0)) {
        throw new BadInputException("only name, period and freq can follow an event's name");
      }
      Event event =
          modified(
              new Event(base.name(), base.encodings(), "", base.unit(), base.scale(), terms.rate),
              ":",
              modifiers);
      return terms.name == null ? event : event.named(terms.name);
    }
    if (named.isEmpty()) {
      throw new BadInputException(
          "this host has no PMU '"
              + parts[0]
              + "'; it has "
              + pmus.all().stream().map(Pmu::name).collect(Collectors.joining(", ")));
    }
    String spelling = parts[0] + "/" + parts[1] + "/";
    Event event = onPmus(spelling, named, parts[1]);
    Event modified = modified(event, "", modifiers);
    return event.name().equals(spelling) ? modified : modified.named(event.name());
  }

  private Event onPmus(String name, List<Pmu> owners, String terms) {
    List<PmuTerms> encoded =
        owners.stream().map(pmu -> new PmuTerms(pmu, pmus.hybrid(), terms)).toList();
    PmuTerms first = encoded.getFirst();
    return new Event(
        Objects.requireNonNullElse(first.name, name),
        encoded.stream().map(PmuTerms::encoding).toList(),
        "",
        first.unit,
        first.scale,
        first.rate);
  }

  private List<Event> tracepoints(String system, String name) {
    Path root = tracepoints.get();
    if (root == null) {
      throw new BadInputException(Advice.tracefs());
    }
    List<Event> found = new ArrayList<>();
    for (String folder : Proc.names(root).stream().filter(new Glob(system)::matches).toList()) {
      for (String point :
          Proc.names(root.resolve(folder)).stream().filter(new Glob(name)::matches).toList()) {
        long id = Proc.number(root.resolve(folder).resolve(point).resolve("id"), -1);
        if (id >= 0) {
          found.add(
              new Event(
                  folder + ":" + point,
                  List.of(PmuTerms.generic(Pmu.TRACEPOINT, false, Pmu.TRACEPOINT.type(), id)),
                  "",
                  null,
                  1,
                  null));
        }
      }
    }
    if (found.isEmpty()) {
      throw new BadInputException("this kernel has no such tracepoint");
    }
    return found;
  }

  private static Event modified(Event event, String separator, String modifiers) {
    if (!modifiers.matches("[" + MODIFIERS + "]*")
        || modifiers.chars().filter(c -> c == 'p').count() > 3) {
      throw new BadInputException(
          "'"
              + modifiers
              + "' is not a list of modifiers; perfquet knows u, k, h, p to ppp, D, G, H, I and e");
    }
    return modifiers.isEmpty()
        ? event
        : new Event(
            event.name() + separator + modifiers,
            event.encodings(),
            modifiers,
            event.unit(),
            event.scale(),
            event.rate());
  }
}
