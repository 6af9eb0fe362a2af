/// The exports that are lines of text, in which a name has to be kept from meaning anything else.
@NullMarked
package dev.perfquet.reports.export;

import org.jspecify.annotations.NullMarked;
