/// Who made whom wait, for what, and for how long.
@NullMarked
package dev.perfquet.analyzer.contention;

import org.jspecify.annotations.NullMarked;
