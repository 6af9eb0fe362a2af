/// What went past its deadline or its buffer, and what caused that.
@NullMarked
package dev.perfquet.analyzer.overrun;

import org.jspecify.annotations.NullMarked;
