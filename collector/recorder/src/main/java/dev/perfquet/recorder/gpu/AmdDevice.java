package dev.perfquet.recorder.gpu;

import dev.perfquet.recorder.linux.Proc;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/// A physical AMD GPU. Its partitions share its PCI address, and so one lease and one driver's
/// lock.
///
/// @param gpuIds the driver's id for each partition, where the topology gives them
record AmdDevice(String address, String target, int partitions, List<Long> gpuIds) {
  /// The low three bits of a location number the partitions of one card.
  static String address(long domain, long location) {
    return String.format(
        Locale.ROOT, "%04x:%02x:%02x", domain, location >> 8, (location & 0xff) >> 3);
  }

  static List<AmdDevice> ofHost() {
    return read(
        Path.of(System.getProperty("perfquet.kfd.nodes", "/sys/class/kfd/kfd/topology/nodes")));
  }

  static List<AmdDevice> read(Path nodes) {
    Map<String, AmdDevice> cards = new LinkedHashMap<>();
    for (int number : Proc.ids(nodes).stream().sorted().toList()) {
      Path node = nodes.resolve(Integer.toString(number));
      Map<String, String> properties = new HashMap<>();
      Proc.lines(node.resolve("properties")).stream()
          .map(line -> line.split(" ", 2))
          .filter(pair -> pair.length == 2)
          .forEach(pair -> properties.put(pair[0], pair[1]));
      ToLongFunction<String> property = name -> Long.parseLong(properties.getOrDefault(name, "0"));
      if (property.applyAsLong("simd_count") == 0) {
        continue;
      }
      String address = address(property.applyAsLong("domain"), property.applyAsLong("location_id"));
      long gfx = property.applyAsLong("gfx_target_version");
      String target =
          gfx == 0
              ? "GPU"
              : String.format(Locale.ROOT, "gfx%d%x%x", gfx / 10000, gfx / 100 % 100, gfx % 100);
      long id = Proc.number(node.resolve("gpu_id"), 0);
      cards.merge(
          address,
          new AmdDevice(address, target, 1, id == 0 ? List.of() : List.of(id)),
          (card, more) ->
              new AmdDevice(
                  address,
                  card.target,
                  card.partitions + 1,
                  Stream.concat(card.gpuIds.stream(), more.gpuIds.stream()).toList()));
    }
    return List.copyOf(cards.values());
  }

  PhysicalDevice physical() {
    return new PhysicalDevice(
        "amd-" + address.replace(':', '-'), "AMD " + target + " at " + address);
  }
}
