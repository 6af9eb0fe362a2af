package dev.perfquet.formats.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.table.Batch;
import dev.perfquet.formats.table.Cells;
import dev.perfquet.formats.table.Column;
import dev.perfquet.formats.table.Dictionary;
import dev.perfquet.formats.table.Row;
import dev.perfquet.formats.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// One file of an [Index]: the strings, where each run starts, and the columns.
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record IndexFile(List<String> runIds, int[] starts, Batch batch) {
  static IndexFile of(Table table, Map<String, List<Row>> runs) {
    int[] starts = new int[runs.size() + 1];
    List<Row> rows = new ArrayList<>();
    int next = 1;
    for (List<Row> ofRun : runs.values()) {
      rows.addAll(ofRun);
      starts[next++] = rows.size();
    }
    return new IndexFile(List.copyOf(runs.keySet()), starts, Batch.of(table, rows));
  }

  Slice slice(int run) {
    return new Slice(batch, starts[run], starts[run + 1]);
  }

  byte[] encode(Table table) {
    List<byte[]> texts =
        Stream.concat(
                runIds.stream(),
                IntStream.range(0, batch.names().size()).mapToObj(batch.names()::text))
            .map(text -> text.getBytes(UTF_8))
            .toList();
    ByteBuffer out =
        ByteBuffer.allocate(
            12
                + 4 * starts.length
                + texts.stream().mapToInt(text -> 4 + text.length).sum()
                + batch.columns().values().stream()
                    .mapToInt(cells -> 8 + 8 * cells.values.length + 4 * cells.starts.length)
                    .sum());
    out.putInt(runIds.size()).putInt(batch.names().size());
    texts.forEach(text -> out.putInt(text.length).put(text));
    put(out, starts);
    for (Column column : table.columns()) {
      Cells cells = batch.cells(column);
      put(out, cells.starts);
      out.putInt(cells.values.length).asLongBuffer().put(cells.values);
      out.position(out.position() + 8 * cells.values.length);
    }
    return out.array();
  }

  static IndexFile decode(Table table, byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    List<String> runIds = new ArrayList<>();
    Dictionary names = new Dictionary();
    int runs = in.getInt();
    int texts = runs + in.getInt();
    for (int i = 0; i < texts; i++) {
      int length = in.getInt();
      String text = new String(bytes, in.position(), length, UTF_8);
      in.position(in.position() + length);
      if (i < runs) {
        runIds.add(text);
      } else {
        names.code(text);
      }
    }
    int[] starts = ints(in);
    Map<Column, Cells> columns = new HashMap<>();
    for (Column column : table.columns()) {
      int[] cellStarts = ints(in);
      long[] values = new long[in.getInt()];
      in.asLongBuffer().get(values);
      in.position(in.position() + 8 * values.length);
      columns.put(column, new Cells(values, cellStarts));
    }
    return new IndexFile(runIds, starts, new Batch(starts[runs], names, columns));
  }

  private static void put(ByteBuffer out, int[] values) {
    out.putInt(values.length).asIntBuffer().put(values);
    out.position(out.position() + 4 * values.length);
  }

  private static int[] ints(ByteBuffer in) {
    int[] values = new int[in.getInt()];
    in.asIntBuffer().get(values);
    in.position(in.position() + 4 * values.length);
    return values;
  }
}
