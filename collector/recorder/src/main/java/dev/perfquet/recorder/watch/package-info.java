/// Acts on work that runs past its deadline.
@NullMarked
package dev.perfquet.recorder.watch;

import org.jspecify.annotations.NullMarked;
