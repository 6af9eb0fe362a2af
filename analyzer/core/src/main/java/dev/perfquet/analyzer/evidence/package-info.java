/// Summaries of a run's tables. Each takes one pass, and all checks share it.
@NullMarked
package dev.perfquet.analyzer.evidence;

import org.jspecify.annotations.NullMarked;
