package dev.perfquet.formats.symbols;

import dev.perfquet.formats.journal.Name;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// What an address falls in.
///
/// @param name the function, or null if no symbol covers the address
/// @param frame what stands for it in a call stack
/// @param entry whether a stack that reaches it has reached its thread's start
public record Symbol(@Nullable Name name, Name frame, boolean entry) {
  private static final Set<String> ENTRIES =
      Set.of(
          "main",
          "_start",
          "__libc_start_main",
          "__libc_start_call_main",
          "start_thread",
          "clone",
          "__clone",
          "clone3",
          "__clone3",
          "thread_start",
          "_dl_start",
          "_dl_start_user",
          "runtime.goexit",
          "runtime.goexit.abi0",
          "runtime.mstart.abi0",
          "runtime.mcall",
          "runtime.systemstack.abi0",
          "runtime.morestack.abi0");

  static Symbol named(String text) {
    Name name = Name.of(text);
    return new Symbol(name, name, ENTRIES.contains(text));
  }

  /// Returns the symbol of any unnamed address in a module.
  static Symbol unnamed(String module) {
    return new Symbol(
        null,
        Name.of(
            module.startsWith("[")
                ? module
                : "[" + module.substring(module.lastIndexOf('/') + 1) + "]"),
        false);
  }
}
