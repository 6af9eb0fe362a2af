package dev.perfquet.recorder.probe;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Notices, from what a command maps, that its OpenCL loader ignores layers and so its work goes
/// unseen.
public final class OpenClLoaders {
  private static final Pattern LOADER = Pattern.compile(".*/libOpenCL\\.so[.\\d]*");
  private static final Pattern DRIVER =
      Pattern.compile(
          ".*/lib(pocl|nvidia-opencl|amdocl\\d*|igdrcl|\\w+OpenCL|intelocl)\\.so[.\\d]*");
  private static final long LARGEST_LOADER = 16 << 20;

  private final Consumer<String> untraced;
  private final Set<String> examined = new HashSet<>();
  private @Nullable String deafLoader;

  public OpenClLoaders(Consumer<String> untraced) {
    this.untraced = untraced;
  }

  /// Many programs link a loader and never use it, so this waits until a driver is loaded too.
  public void mapped(String path) {
    if (!path.contains("CL") && !path.contains("cl")) {
      return;
    }
    if (LOADER.matcher(path).matches() && examined.add(path) && !knowsLayers(Path.of(path))) {
      deafLoader = path;
    } else if (deafLoader != null && DRIVER.matcher(path).matches()) {
      untraced.accept(
          "the OpenCL loader "
              + deafLoader
              + " ignores layers. Put ocl-icd 2.3 or the Khronos loader first on the library path");
      deafLoader = null;
    }
  }

  private static boolean knowsLayers(Path loader) {
    try {
      return !Files.isRegularFile(loader)
          || Files.size(loader) > LARGEST_LOADER
          || Files.readString(loader, ISO_8859_1).contains("OPENCL_LAYERS");
    } catch (IOException e) {
      return true;
    }
  }
}
