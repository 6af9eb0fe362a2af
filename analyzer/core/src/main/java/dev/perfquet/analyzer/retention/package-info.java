/// Keeping a store within an age and a size, and what can still be said of a pruned run.
@NullMarked
package dev.perfquet.analyzer.retention;

import org.jspecify.annotations.NullMarked;
