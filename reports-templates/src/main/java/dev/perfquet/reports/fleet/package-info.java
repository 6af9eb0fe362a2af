/// The fleet report.
@NullMarked
package dev.perfquet.reports.fleet;

import org.jspecify.annotations.NullMarked;
