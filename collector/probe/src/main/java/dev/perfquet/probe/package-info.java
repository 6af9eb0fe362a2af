/// Marks regions of a Java program for `perfquet record`. See [Region].
@NullMarked
package dev.perfquet.probe;

import org.jspecify.annotations.NullMarked;
