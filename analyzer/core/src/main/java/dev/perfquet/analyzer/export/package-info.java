/// Runs in the forms that other tools read. Each is written as it is read, in little memory.
@NullMarked
package dev.perfquet.analyzer.export;

import org.jspecify.annotations.NullMarked;
