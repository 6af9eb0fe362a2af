/// The report of one run or several, as a page and for other programs.
@NullMarked
package dev.perfquet.reports.run;

import org.jspecify.annotations.NullMarked;
