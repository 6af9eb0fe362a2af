/// Turns other tools' files into runs.
@NullMarked
package dev.perfquet.formats.imports;

import org.jspecify.annotations.NullMarked;
