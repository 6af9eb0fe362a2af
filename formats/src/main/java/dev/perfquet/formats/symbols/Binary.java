package dev.perfquet.formats.symbols;

import dev.perfquet.formats.journal.Name;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// A mapped file and its functions, by offset in the file.
final class Binary implements AutoCloseable {
  private static final Pattern C_RUNTIME = Pattern.compile(".*/(libc|libpthread|ld)[-.][^/]*");

  final Name module;
  final @Nullable String buildId;
  final Symbol unnamed;

  /// Whether it is libc or the loader, which call every thread's first function.
  final boolean startsThreads;

  private final @Nullable ElfFile code;
  private final @Nullable ElfFile debug;
  private SymbolTable functions;
  private @Nullable SymbolTable variables;
  private boolean closed;

  Binary(String path, @Nullable String buildId, @Nullable ElfFile code, @Nullable ElfFile debug) {
    this.module = Name.of(path);
    this.buildId = buildId;
    this.unnamed = Symbol.unnamed(path);
    this.startsThreads = C_RUNTIME.matcher(path).matches();
    this.code = code;
    this.debug = debug;
    this.functions =
        debug != null ? debug.functions() : code != null ? code.functions() : SymbolTable.EMPTY;
  }

  Symbol find(long offset) {
    Symbol symbol = code == null ? null : functions.find(code.address(offset));
    return symbol == null ? unnamed : symbol;
  }

  /// Returns the variable that lies `distance` bytes after the code at an offset in the file.
  @Nullable Name variable(long codeOffset, long distance) {
    if (code == null || code.address(codeOffset) < 0) {
      return null;
    }
    if (variables == null) {
      variables = (debug != null ? debug : code).variables();
    }
    return variables.find(code.address(codeOffset) + distance) instanceof Symbol symbol
        ? symbol.name()
        : null;
  }

  int functionCount() {
    return functions.size();
  }

  boolean closed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    functions = SymbolTable.EMPTY;
    if (code != null) {
      code.close();
    }
    if (debug != null) {
      debug.close();
    }
  }
}
