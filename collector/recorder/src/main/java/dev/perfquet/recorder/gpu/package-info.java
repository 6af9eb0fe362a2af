/// GPU devices: their numbers in a run, their leases and their counters.
@NullMarked
package dev.perfquet.recorder.gpu;

import org.jspecify.annotations.NullMarked;
