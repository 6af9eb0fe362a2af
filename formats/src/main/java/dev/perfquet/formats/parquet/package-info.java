/// Writes tables with parquet-java and reads them with Hardwood.
@NullMarked
package dev.perfquet.formats.parquet;

import org.jspecify.annotations.NullMarked;
