package dev.perfquet.analyzer.evidence;

import java.util.Arrays;
import java.util.function.BiConsumer;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/// Durations, to within 0.1%, in memory that depends on their spread and not on their number.
public final class Histogram {
  private static final int SIGNIFICANT_BITS = 10;

  private final Long2LongHashMap counts = new Long2LongHashMap(0);
  private long count;
  private long totalNs;
  private long leastNs = Long.MAX_VALUE;
  private long mostNs;

  private static int shift(long ns) {
    return Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(ns) - SIGNIFICANT_BITS);
  }

  public void add(long ns) {
    long bucket = ns >> shift(ns) << shift(ns);
    counts.put(bucket, counts.get(bucket) + 1);
    count++;
    totalNs += ns;
    leastNs = Math.min(leastNs, ns);
    mostNs = Math.max(mostNs, ns);
  }

  public long count() {
    return count;
  }

  public long totalNs() {
    return totalNs;
  }

  public long mostNs() {
    return mostNs;
  }

  /// Passes on each bucket's middle and count, the shortest first.
  public void forEach(BiConsumer<Long, Long> buckets) {
    for (long bucket : buckets()) {
      buckets.accept(middle(bucket), counts.get(bucket));
    }
  }

  private long[] buckets() {
    long[] buckets = new long[counts.size()];
    Long2LongHashMap.KeyIterator keys = counts.keySet().iterator();
    Arrays.setAll(buckets, _ -> keys.nextValue());
    Arrays.sort(buckets);
    return buckets;
  }

  private long middle(long bucket) {
    return Math.clamp(bucket + (1L << shift(bucket) >> 1), leastNs, mostNs);
  }

  /// Returns the duration that `share` of all are no longer than, or null if there are none.
  public @Nullable Long percentileNs(double share) {
    long rank = (long) Math.ceil(share * count);
    long seen = 0;
    for (long bucket : buckets()) {
      seen += counts.get(bucket);
      if (seen >= rank) {
        return rank > 0 && rank < count ? middle(bucket) : mostNs;
      }
    }
    return null;
  }
}
