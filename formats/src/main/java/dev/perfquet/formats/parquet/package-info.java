/// Writes tables as Parquet and reads them back, with parquet-java's encoders and structures.
@NullMarked
package dev.perfquet.formats.parquet;

import org.jspecify.annotations.NullMarked;
