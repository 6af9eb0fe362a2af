/// Tables as Arrow IPC files.
@NullMarked
package dev.perfquet.formats.arrow;

import org.jspecify.annotations.NullMarked;
