/// A run's rows boiled down to what a page can draw, in a size that does not grow with their
/// number.
@NullMarked
package dev.perfquet.analyzer.detail;

import org.jspecify.annotations.NullMarked;
