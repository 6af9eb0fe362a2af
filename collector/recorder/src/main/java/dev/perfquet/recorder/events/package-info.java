/// perf's event syntax, and the PMUs that sysfs describes.
@NullMarked
package dev.perfquet.recorder.events;

import org.jspecify.annotations.NullMarked;
