/// Starts the measured command, through the C starter.
@NullMarked
package dev.perfquet.recorder.launch;

import org.jspecify.annotations.NullMarked;
