/// The records of perf_event_open, as a ring or a perf.data file holds them, and the rows they
/// become.
@NullMarked
package dev.perfquet.formats.perf;

import org.jspecify.annotations.NullMarked;
