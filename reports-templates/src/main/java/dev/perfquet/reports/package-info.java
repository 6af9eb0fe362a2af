/// Renders the analyzer's results. Names come from the measured program, and stay text in every
/// format.
@NullMarked
package dev.perfquet.reports;

import org.jspecify.annotations.NullMarked;
