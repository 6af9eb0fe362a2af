/// Decides whether runs got worse: two sets against each other, or one run against its history.
@NullMarked
package dev.perfquet.analyzer.gate;

import org.jspecify.annotations.NullMarked;
