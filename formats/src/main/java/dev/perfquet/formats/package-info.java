/// What perfquet's files hold, and the code that writes and reads them.
@NullMarked
package dev.perfquet.formats;

import org.jspecify.annotations.NullMarked;
