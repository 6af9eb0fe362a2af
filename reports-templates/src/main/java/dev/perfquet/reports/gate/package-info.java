/// Renders what `compare`, `bench` and `trend` found.
@NullMarked
package dev.perfquet.reports.gate;

import org.jspecify.annotations.NullMarked;
