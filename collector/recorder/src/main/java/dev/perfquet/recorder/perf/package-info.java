/// Opens perf events on a target, and reads their counts and rings.
@NullMarked
package dev.perfquet.recorder.perf;

import org.jspecify.annotations.NullMarked;
