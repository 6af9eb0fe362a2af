package dev.perfquet.analyzer.detail;

import dev.perfquet.formats.table.Dictionary;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.LongArrayList;

/// One event's call tree, cut down to its heaviest frames. A frame that is cut still counts in its
/// caller.
///
/// @param frames each after its caller, and siblings by name
public record Flame(String event, long total, List<Frame> frames) {
  private static final int MOST_NODES = 1_000_000;
  private static final int MOST_DEPTH = 128;

  /// `start` is the weight to its left.
  public record Frame(String name, int depth, long start, long weight) {}

  static Flame of(WeighedStacks stacks, String event, int mostFrames) {
    long total = stacks.total(event);
    Tree tree = new Tree();
    stacks.forEach(event, tree::add);
    if (tree.full()) {
      // Light stacks must not take the room of a heavy one that comes later.
      Tree again = new Tree();
      long heavy = total / (MOST_NODES / MOST_DEPTH);
      stacks.forEach(event, (path, weight) -> again.add(path, weight > heavy ? weight : 0));
      stacks.forEach(event, (path, weight) -> again.add(path, weight > heavy ? 0 : weight));
      tree = again;
    }
    return new Flame(event, total, tree.heaviest(stacks.names(), mostFrames));
  }

  private static final class Tree {
    /// A node's key is its parent's number above its name's code. The root is number 0.
    private final Long2LongHashMap numbers = new Long2LongHashMap(0);

    private final LongArrayList keys = new LongArrayList();
    private final LongArrayList weights = new LongArrayList();

    boolean full() {
      return keys.size() == MOST_NODES;
    }

    void add(long[] path, long weight) {
      long node = 0;
      for (int depth = 0; weight > 0 && depth < Math.min(path.length, MOST_DEPTH); depth++) {
        long key = node << Integer.SIZE | path[depth];
        node = numbers.get(key);
        if (node == 0) {
          if (full()) {
            return;
          }
          keys.addLong(key);
          weights.addLong(0);
          node = keys.size();
          numbers.put(key, node);
        }
        weights.setLong((int) node - 1, weights.getLong((int) node - 1) + weight);
      }
    }

    List<Frame> heaviest(Dictionary names, int most) {
      long[] sorted = weights.toLongArray();
      Arrays.sort(sorted);
      long cut = sorted.length > most ? sorted[sorted.length - most - 1] : 0;
      Map<Long, Map<String, Integer>> children = new HashMap<>();
      for (int i = 0; i < keys.size(); i++) {
        if (weights.getLong(i) > cut) {
          children
              .computeIfAbsent(keys.getLong(i) >> Integer.SIZE, _ -> new TreeMap<>())
              .put(names.text(keys.getLong(i) & 0xffffffffL), i);
        }
      }
      List<Frame> frames = new ArrayList<>();
      walk(children, 0, 0, 0, frames);
      return frames;
    }

    private void walk(
        Map<Long, Map<String, Integer>> children,
        long parent,
        int depth,
        long start,
        List<Frame> frames) {
      long left = start;
      for (Map.Entry<String, Integer> child : children.getOrDefault(parent, Map.of()).entrySet()) {
        long weight = weights.getLong(child.getValue());
        frames.add(new Frame(child.getKey(), depth, left, weight));
        walk(children, child.getValue() + 1L, depth + 1, left, frames);
        left += weight;
      }
    }
  }
}
