package dev.perfquet.formats.symbols;

import dev.perfquet.formats.journal.Name;
import dev.perfquet.formats.table.Cells;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The kernel of an imported recording: where its code lay, and its functions if this host has the
/// same build.
final class RecordedKernel {

  private static final long LARGEST_IMAGE = 1 << 30;

  private final AddressSpace modules = new AddressSpace(0, 0);
  private final Map<String, KernelSymbols.Part> parts = new HashMap<>();
  private final Function<String, KernelSymbols> byBuildId;
  private @Nullable Mapping image;
  private @Nullable KernelSymbols symbols;
  private KernelSymbols.Part own = part(Symbolizer.KERNEL, 0);

  /// What to add to a recorded address to reach [#symbols], which may be of another boot.
  private long slide;

  RecordedKernel(Function<String, KernelSymbols> byBuildId) {
    this.byBuildId = byBuildId;
  }

  private static KernelSymbols.Part part(String name, long start) {
    return new KernelSymbols.Part(Name.of(name), start, Symbol.unnamed(name));
  }

  void map(Mapping mapping) {
    String path = mapping.path();
    if (path.startsWith(Symbolizer.KERNEL_IMAGE)) {
      image = mapping;
      own = part(Symbolizer.KERNEL, mapping.offset());
    } else {
      modules.map(mapping);
      String file = path.substring(path.lastIndexOf('/') + 1);
      parts.put(
          path,
          part(
              path.startsWith("[")
                  ? path
                  : "[" + file.replaceFirst("\\.ko.*", "").replace('-', '_') + "]",
              mapping.start()));
    }
  }

  @Nullable String buildId() {
    return image == null ? null : image.buildId();
  }

  /// Returns the module that an address is in, or the kernel itself.
  KernelSymbols.Part part(long address) {
    AddressSpace.Area area = modules.find(address);
    return area == null ? own : parts.getOrDefault(area.mapping.path(), own);
  }

  static long offset(KernelSymbols.Part part, long address) {
    return part.start() != 0 && Long.compareUnsigned(address - part.start(), LARGEST_IMAGE) < 0
        ? address - part.start()
        : Cells.NULL;
  }

  Symbol find(KernelSymbols.Part part, long address) {
    if (symbols == null && image != null) {
      symbols = image.buildId() instanceof String id ? byBuildId.apply(id) : KernelSymbols.NONE;
      long anchor = symbols.anchor(image.path().substring(Symbolizer.KERNEL_IMAGE.length()));
      slide = anchor - image.offset();
      symbols = anchor == 0 || image.offset() == 0 ? KernelSymbols.NONE : symbols;
    }
    Symbol found = symbols == null ? null : symbols.find(address + slide);
    if (symbols == null || found == null) {
      return part.unnamed();
    }
    // Modules move by themselves, so one counts only if it is still where it was.
    KernelSymbols.Part now = symbols.part(address + slide);
    boolean same =
        now.module().text().equals(part.module().text())
            && (part.module().text().equals(Symbolizer.KERNEL)
                || (slide == 0 && now.start() >>> 12 == part.start() >>> 12));
    return same ? found : part.unnamed();
  }
}
