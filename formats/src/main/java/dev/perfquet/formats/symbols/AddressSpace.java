package dev.perfquet.formats.symbols;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The code mapped in one process.
public final class AddressSpace {
  /// A mapping, and its module once an address has fallen in it.
  static final class Area {
    final Mapping mapping;
    @Nullable Binary binary;

    Area(Mapping mapping) {
      this.mapping = mapping;
    }
  }

  final int pid;

  /// When the process began, as near as is known. A map file from before then is another's.
  final long startUnixNs;

  @Nullable JitMap jit;

  // Replaced whole on each change, so a fork shares it and a look-up allocates nothing.
  private Area[] areas = {};

  // Not the array itself, which would keep a dead process's binaries alive in caches.
  private Object layout = new Object();

  public AddressSpace(int pid, long startUnixNs) {
    this.pid = pid;
    this.startUnixNs = startUnixNs;
  }

  /// Returns the address space of a child that this process has just forked.
  public AddressSpace fork(int childPid, long unixNs) {
    AddressSpace child = new AddressSpace(childPid, unixNs);
    child.areas = areas;
    child.layout = layout;
    return child;
  }

  /// Adds a mapping, in place of whatever it overlaps.
  public void map(Mapping added) {
    if (added.end() <= added.start()) {
      return;
    }
    int first = firstEndingAfter(added.start());
    int last = first;
    while (last < areas.length && areas[last].mapping.start() < added.end()) {
      last++;
    }
    List<Area> next = new ArrayList<>(Arrays.asList(areas).subList(0, first));
    if (first < last && areas[first].mapping.start() < added.start()) {
      next.add(new Area(areas[first].mapping.cut(areas[first].mapping.start(), added.start())));
    }
    next.add(new Area(added));
    if (first < last && areas[last - 1].mapping.end() > added.end()) {
      next.add(new Area(areas[last - 1].mapping.cut(added.end(), areas[last - 1].mapping.end())));
    }
    next.addAll(Arrays.asList(areas).subList(last, areas.length));
    areas = next.toArray(Area[]::new);
    layout = new Object();
  }

  /// Returns an object that stays the same for as long as the mappings do.
  Object layout() {
    return layout;
  }

  @Nullable Area find(long address) {
    int index = firstEndingAfter(address);
    return index < areas.length && areas[index].mapping.start() <= address ? areas[index] : null;
  }

  /// Returns the last mapping that ends at or before an address.
  @Nullable Area before(long address) {
    return firstEndingAfter(address) == 0 ? null : areas[firstEndingAfter(address) - 1];
  }

  private int firstEndingAfter(long address) {
    int low = 0;
    int high = areas.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (areas[middle].mapping.end() <= address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
