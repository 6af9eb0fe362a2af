/// The analyzer as a Spark job.
@NullMarked
package dev.perfquet.spark;

import org.jspecify.annotations.NullMarked;
