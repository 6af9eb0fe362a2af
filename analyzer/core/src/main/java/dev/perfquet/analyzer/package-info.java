/// Turns a stored run into metrics and findings. It never looks at the live host.
@NullMarked
package dev.perfquet.analyzer;

import org.jspecify.annotations.NullMarked;
