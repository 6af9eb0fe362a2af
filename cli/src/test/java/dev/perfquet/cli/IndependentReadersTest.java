package dev.perfquet.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// pyarrow, DuckDB, pandas and polars read every table with no options.
class IndependentReadersTest extends EndToEnd {
  private static final List<String> TEXTS =
      List.of("", "plain", "größe 😀", "a,\"b\"\n", "x".repeat(300));

  private static Object value(Column column, Random random) {
    Supplier<String> text = () -> TEXTS.get(random.nextInt(TEXTS.size()));
    return random.nextInt(5) == 0
        ? null
        : switch (column.type()) {
          case INT -> column.index() % 2 == 0 ? random.nextInt() : random.nextInt(7);
          case LONG -> column.index() % 2 == 0 ? random.nextLong() : random.nextLong(300);
          case TIMESTAMP -> random.nextLong(2_000_000_000_000_000L);
          case DOUBLE -> random.nextGaussian() * 1e9;
          case BOOLEAN -> random.nextBoolean();
          case TEXT -> text.get();
          case TEXT_LIST -> Stream.generate(text).limit(1 + random.nextInt(4)).toList();
          case TEXT_MAP -> Map.of("a", text.get(), "b", text.get());
        };
  }

  private static Row row(Table table, Random random) {
    Row row = new Row(table);
    table.columns().forEach(column -> row.set(column, value(column, random)));
    return row;
  }

  private JsonNode read() {
    return cli.python(
            "read_tables.py",
            Cli.join(
                List.of(cli.store.toString()),
                Tables.ALL.stream().map(Table::name).toArray(String[]::new)))
        .ok()
        .json();
  }

  @Test
  void theyGetTheValuesThatWereWritten() throws IOException {
    Random random = new Random(1);
    RunWriter run = Store.create(cli.store).newRun();
    Map<Table, List<Row>> written = new HashMap<>();
    for (Table table : Tables.ALL) {
      List<Row> rows =
          Stream.generate(() -> row(table, random)).limit(table == Runs.TABLE ? 1 : 1500).toList();
      written.put(
          table,
          table.order() == null
              ? rows
              : rows.stream()
                  .sorted(
                      Comparator.comparingLong(row -> row.number(table.order(), Long.MIN_VALUE)))
                  .toList());
      if (table != Runs.TABLE) {
        rows.forEach(run::add);
      }
    }
    run.finish(
        written
            .get(Runs.TABLE)
            .getFirst()
            .set(Runs.START_UNIX_NS, 1_800_000_000_123_456_789L)
            .set(Runs.DURATION_NS, 1));

    JsonNode tables = read();
    ObjectMapper json = new ObjectMapper();
    for (Table table : Tables.ALL) {
      List<Map<String, Object>> rows = written.get(table).stream().map(Row::toMap).toList();
      rows.forEach(row -> row.put("run_id", run.runId()));
      JsonNode expected = json.readTree(json.writeValueAsString(rows));
      for (String reader : List.of("pyarrow", "duckdb")) {
        assertThat(tables.get(table.name()).get(reader))
            .as("%s by %s", table, reader)
            .containsExactlyElementsOf(expected);
      }
      assertThat(
              List.of(
                  tables.get(table.name()).get("pandas").asInt(),
                  tables.get(table.name()).get("polars").asInt()))
          .containsOnly(rows.size());
    }
  }

  @Test
  void theyReadATableThatHasNoRowsYet() {
    Store.create(cli.store).newRun().finish(new Row(Runs.TABLE));
    JsonNode samples = read().get("samples");
    assertThat(samples.toString())
        .isEqualTo("{\"pyarrow\":[],\"duckdb\":[],\"pandas\":0,\"polars\":0}");
  }
}
