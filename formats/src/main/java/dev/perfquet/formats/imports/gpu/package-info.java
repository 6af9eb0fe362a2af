/// Importers of GPU traces, and the timeline that joins their launches, operations and waits.
@NullMarked
package dev.perfquet.formats.imports.gpu;

import org.jspecify.annotations.NullMarked;
