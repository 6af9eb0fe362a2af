/// What every importer works with: a file, its text, and the run being made.
@NullMarked
package dev.perfquet.formats.imports.input;

import org.jspecify.annotations.NullMarked;
