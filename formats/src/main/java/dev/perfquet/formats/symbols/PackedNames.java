package dev.perfquet.formats.symbols;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/// Many short names in blocks of bytes, which take a third of the room of strings and are never
/// copied to grow.
final class PackedNames {
  private static final int BLOCK_BYTES = 1 << 16;

  private final List<byte[]> blocks = new ArrayList<>();
  private int used = BLOCK_BYTES;

  /// Adds a name that is shorter than a block, and returns its key.
  int add(byte[] utf8, int from, int to) {
    if (used + to - from >= BLOCK_BYTES) {
      blocks.add(new byte[BLOCK_BYTES]);
      used = 0;
    }
    System.arraycopy(utf8, from, blocks.getLast(), used, to - from);
    int key = (blocks.size() - 1) * BLOCK_BYTES + used;
    used += to - from + 1;
    return key;
  }

  String get(int key) {
    byte[] block = blocks.get(key / BLOCK_BYTES);
    int from = key % BLOCK_BYTES;
    int to = from;
    while (block[to] != 0) {
      to++;
    }
    return new String(block, from, to - from, UTF_8);
  }
}
