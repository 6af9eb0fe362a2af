/// A folder of runs: how they are written, finished after a crash, read and verified.
@NullMarked
package dev.perfquet.formats.store;

import org.jspecify.annotations.NullMarked;
