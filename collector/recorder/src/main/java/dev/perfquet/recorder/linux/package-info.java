/// System calls, and the kernel's files under /proc and /sys.
@NullMarked
package dev.perfquet.recorder.linux;

import org.jspecify.annotations.NullMarked;
