/// A result laid out once, and the formats that write it. Each keeps the measured program's names
/// as text.
@NullMarked
package dev.perfquet.reports.page;

import org.jspecify.annotations.NullMarked;
