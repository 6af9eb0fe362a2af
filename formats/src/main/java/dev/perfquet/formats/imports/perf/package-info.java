/// The importer of perf.data: its container. The records themselves go to the recorder's decoder.
@NullMarked
package dev.perfquet.formats.imports.perf;

import org.jspecify.annotations.NullMarked;
