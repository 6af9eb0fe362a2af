package dev.perfquet.probe;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Opens regions through libperfquet.
///
/// A virtual thread shares its carrier's counters with others, and nothing tells when it has been
/// off that carrier. Its regions therefore get times and no counts.
final class NativeProbe implements Function<String, Region> {
  private static final SymbolLookup LIBRARY =
      SymbolLookup.libraryLookup(Path.of(System.getenv("PERFQUET_LIBRARY")), Arena.global());
  private static final MethodHandle BEGIN =
      link("pq_begin", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG));
  private static final MethodHandle END = link("pq_end_at", FunctionDescriptor.ofVoid(JAVA_INT));
  private static final MethodHandle ATTACHED = link("pq_attached", FunctionDescriptor.of(JAVA_INT));
  private static final MethodHandle CARRIER = link("pq_carrier", FunctionDescriptor.of(JAVA_INT));
  private static final MethodHandle NEXT_SPAN =
      link("pq_next_span", FunctionDescriptor.of(JAVA_LONG));
  private static final MethodHandle SPAN =
      link(
          "pq_span",
          FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT));

  private record Encoded(String name, MemorySegment utf8) {}

  /// Names in recent use. Threads may race on it, as an entry never changes.
  private static final @Nullable Encoded[] ENCODED = new Encoded[1024];

  private static final ThreadLocal<@Nullable Virtual> INNERMOST = new ThreadLocal<>();

  NativeProbe() throws Throwable {
    if ((int) ATTACHED.invokeExact() == 0) {
      throw new IllegalStateException("the library found no recorder");
    }
  }

  /// The calls are short and never call back, so they skip the JVM's change of state.
  private static MethodHandle link(String name, FunctionDescriptor type) {
    return Linker.nativeLinker()
        .downcallHandle(LIBRARY.find(name).orElseThrow(), type, Linker.Option.critical(true));
  }

  private static MemorySegment encode(String name) {
    int slot = name.hashCode() & (ENCODED.length - 1);
    Encoded known = ENCODED[slot];
    if (known == null || !known.name.equals(name)) {
      known = new Encoded(name, MemorySegment.ofArray(name.getBytes(UTF_8)));
      ENCODED[slot] = known;
    }
    return known.utf8;
  }

  @Override
  public Region apply(String name) {
    MemorySegment utf8 = encode(String.valueOf(name));
    Thread thread = Thread.currentThread();
    try {
      return thread.isVirtual()
          ? new Virtual(thread, utf8)
          : new Platform(thread, (int) BEGIN.invokeExact(utf8, utf8.byteSize()));
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private abstract static class Open extends Region {
    private @Nullable Thread owner;

    Open(Thread owner) {
      this.owner = owner;
    }

    abstract void end() throws Throwable;

    @Override
    public final void close() {
      if (Thread.currentThread().equals(owner)) {
        owner = null;
        try {
          end();
        } catch (Throwable e) {
          throw new IllegalStateException(e);
        }
      }
    }
  }

  private static final class Platform extends Open {
    private final int level;

    Platform(Thread owner, int level) {
      super(owner);
      this.level = level;
    }

    @Override
    void end() throws Throwable {
      END.invokeExact(level);
    }
  }

  private static final class Virtual extends Open {
    private final MemorySegment name;
    private final @Nullable Virtual parent = INNERMOST.get();
    private final long id = (long) NEXT_SPAN.invokeExact();
    private final int carrier = (int) CARRIER.invokeExact();
    private final long startNs = System.nanoTime();

    Virtual(Thread owner, MemorySegment name) throws Throwable {
      super(owner);
      this.name = name;
      INNERMOST.set(this);
    }

    @Override
    void end() throws Throwable {
      long parentId = parent == null ? 0 : parent.id;
      SPAN.invokeExact(name, name.byteSize(), id, parentId, startNs, carrier);
      INNERMOST.set(parent);
    }
  }
}
