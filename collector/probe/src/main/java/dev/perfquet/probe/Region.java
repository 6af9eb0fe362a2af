package dev.perfquet.probe;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// A marked stretch of code, which `perfquet record` times and reads counters over.
///
/// ```java
/// try (var r = Region.open("parse")) { ... }
/// ```
///
/// Regions nest, and work on any thread. Without a recorder they do nothing and load no native
/// library.
public class Region implements AutoCloseable {
  private static final Region UNRECORDED = new Region();
  private static final @Nullable Function<String, Region> PROBE = attach();

  Region() {}

  @SuppressWarnings("unchecked")
  private static @Nullable Function<String, Region> attach() {
    String library = System.getenv("PERFQUET_LIBRARY");
    if (library == null) {
      return null;
    }
    try {
      // By name, as that class needs Java 22 and this one does not.
      return (Function<String, Region>)
          Class.forName("dev.perfquet.probe.NativeProbe")
              .asSubclass(Function.class)
              .getDeclaredConstructor()
              .newInstance();
    } catch (ReflectiveOperationException | LinkageError e) {
      System.err.println(
          "perfquet: regions are not recorded: "
              + (Runtime.version().feature() < 22
                  ? "that needs Java 22 or later"
                  : Objects.requireNonNullElse(e.getCause(), e)));
      return null;
    }
  }

  /// Opens a region inside any that are open on this thread. The first 255 bytes of its name are
  /// kept.
  public static Region open(String name) {
    return PROBE == null ? UNRECORDED : PROBE.apply(name);
  }

  /// Closes the region. Doing so again, or on another thread, has no effect.
  @Override
  public void close() {}
}
