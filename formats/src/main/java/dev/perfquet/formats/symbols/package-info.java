/// Turns addresses into function names: ELF files, the kernel, and JIT compilers' map files.
@NullMarked
package dev.perfquet.formats.symbols;

import org.jspecify.annotations.NullMarked;
