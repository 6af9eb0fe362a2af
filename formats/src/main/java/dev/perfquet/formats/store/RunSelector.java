package dev.perfquet.formats.store;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Picks runs as the command line names them.
///
/// @param selectors each a run id or its prefix, `KEY=VALUE` conditions joined by commas, or a
///   store's path
/// @param sinceNs keeps runs that started no longer ago than this
/// @param last keeps this many of the newest
public record RunSelector(List<String> selectors, @Nullable Long sinceNs, @Nullable Integer last) {
  private static final int SHORTEST_COMMIT = 7;

  /// A chosen run, to be opened when it is needed.
  public record Choice(Store store, String runId) {
    public StoredRun open() {
      return store.run(runId);
    }
  }

  /// Returns the chosen runs' rows of `runs` by id, in their order. It is much faster than opening
  /// each.
  public static Map<String, Row> describe(List<Choice> runs) {
    return describe(runs, Runs.TABLE.columns());
  }

  /// Does the same, but need fill only some columns.
  public static Map<String, Row> describe(List<Choice> runs, List<Column> columns) {
    Map<Store, Map<String, Row>> stores = new HashMap<>();
    byStore(runs).forEach((store, ids) -> stores.put(store, store.describe(ids, columns)));
    if (stores.size() == 1) {
      return stores.values().iterator().next();
    }
    Map<String, Row> rows = LinkedHashMap.newLinkedHashMap(runs.size());
    runs.forEach(
        run -> rows.put(run.runId, Objects.requireNonNull(stores.get(run.store)).get(run.runId)));
    return rows;
  }

  /// Returns the ids of the chosen runs in each store.
  public static Map<Store, List<String>> byStore(List<Choice> runs) {
    return runs.stream()
        .collect(
            Collectors.groupingBy(
                Choice::store, Collectors.mapping(Choice::runId, Collectors.toList())));
  }

  /// Returns whether nothing narrows the choice.
  public boolean isEmpty() {
    return selectors.isEmpty() && sinceNs == null && last == null;
  }

  /// Returns the chosen runs, oldest first. With no selector, it chooses among all in
  /// `defaultStore`.
  public List<Choice> select(Path defaultStore) {
    Map<String, Choice> chosen = new TreeMap<>();
    for (String selector : selectors) {
      List<Choice> found = matches(selector, defaultStore);
      if (found.isEmpty()) {
        throw new BadInputException(
            "no run matches '"
                + selector
                + "': give a run id, KEY=VALUE or a store's path; `perfquet runs` lists the runs");
      }
      found.forEach(choice -> chosen.put(choice.runId, choice));
    }
    List<Choice> runs = selectors.isEmpty() ? all(defaultStore) : List.copyOf(chosen.values());
    if (sinceNs != null) {
      long earliestNs = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - sinceNs;
      // A run with no date started before it was added.
      runs =
          where(
              runs,
              (id, run) ->
                  (run.number(Runs.START_UNIX_NS) instanceof Long ns ? ns : RunIds.addedNs(id))
                      >= earliestNs);
    }
    return last == null ? runs : runs.subList(Math.max(0, runs.size() - last), runs.size());
  }

  private static List<Choice> matches(String selector, Path defaultStore) {
    if (!selector.isEmpty()
        && (Store.exists(Path.of(selector))
            || (selector.contains("/") && !selector.contains("=")))) {
      return all(Path.of(selector));
    }
    List<Choice> all = all(defaultStore);
    if (!selector.contains("=")) {
      return all.stream()
          .filter(choice -> !selector.isEmpty() && choice.runId.startsWith(selector))
          .toList();
    }
    // A comma starts a new condition only before KEY=, so a value may hold commas.
    List<String[]> conditions =
        Stream.of(selector.split(",(?=[^,=]+=)", -1))
            .map(condition -> condition.split("=", 2))
            .toList();
    return where(
        all,
        (_, run) ->
            conditions.stream()
                .allMatch(pair -> pair.length == 2 && holds(run, pair[0].strip(), pair[1])));
  }

  /// A commit may be shortened, as git shows it.
  private static boolean holds(Row run, String key, String wanted) {
    return value(run, key) instanceof String value
        && (value.equals(wanted)
            || (key.equals(Labels.COMMIT)
                && wanted.length() >= SHORTEST_COMMIT
                && value.startsWith(wanted)));
  }

  private static @Nullable String value(Row run, String key) {
    return switch (key) {
      case "name" -> run.text(Runs.NAME);
      case "host" -> run.text(Runs.HOST);
      default -> run.map(Runs.LABELS).get(key);
    };
  }

  private static List<Choice> all(Path root) {
    Store store = Store.open(root);
    return store.runIds().stream().map(id -> new Choice(store, id)).toList();
  }

  private static List<Choice> where(List<Choice> runs, BiPredicate<String, Row> test) {
    Map<String, Row> rows = describe(runs);
    return runs.stream()
        .filter(choice -> test.test(choice.runId, Objects.requireNonNull(rows.get(choice.runId))))
        .toList();
  }
}
