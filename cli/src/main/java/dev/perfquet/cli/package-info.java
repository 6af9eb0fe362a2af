/// The commands. Each parses its options and calls one thing.
@NullMarked
package dev.perfquet.cli;

import org.jspecify.annotations.NullMarked;
