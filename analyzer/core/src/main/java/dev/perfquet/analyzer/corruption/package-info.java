/// Which numbers can be trusted, and why not the others.
@NullMarked
package dev.perfquet.analyzer.corruption;

import org.jspecify.annotations.NullMarked;
