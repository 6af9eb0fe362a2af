/// What a check is, and what it yields.
@NullMarked
package dev.perfquet.analyzer.finding;

import org.jspecify.annotations.NullMarked;
