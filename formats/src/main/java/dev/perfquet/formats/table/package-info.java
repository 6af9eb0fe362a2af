/// The tables of a store, each defined once, and the shapes that their rows take in memory.
@NullMarked
package dev.perfquet.formats.table;

import org.jspecify.annotations.NullMarked;
