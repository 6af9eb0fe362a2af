package dev.perfquet.formats.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;

class OrderTest {
  @Property(seed = "1")
  void sortsStably(@ForAll List<@LongRange(min = -5, max = 20) Long> keys) {
    int count = keys.size();
    int[] expected =
        IntStream.range(0, count)
            .boxed()
            .sorted(Comparator.comparing(keys::get))
            .mapToInt(i -> i)
            .toArray();
    assertThat(
            Order.sort(
                keys.stream().mapToLong(key -> key).toArray(),
                count,
                new int[count],
                new int[count]))
        .isEqualTo(expected);
  }
}
