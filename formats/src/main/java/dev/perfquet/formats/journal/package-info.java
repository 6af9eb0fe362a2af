/// Arrow batches, and the checksummed file that keeps them until they are sealed into Parquet.
@NullMarked
package dev.perfquet.formats.journal;

import org.jspecify.annotations.NullMarked;
