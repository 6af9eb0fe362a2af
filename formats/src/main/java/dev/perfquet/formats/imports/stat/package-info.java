/// The importer of `perf stat`'s output for programs.
@NullMarked
package dev.perfquet.formats.imports.stat;

import org.jspecify.annotations.NullMarked;
