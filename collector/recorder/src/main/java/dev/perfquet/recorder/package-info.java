/// Records a command, a process, a cgroup or a whole host into a store.
@NullMarked
package dev.perfquet.recorder;

import org.jspecify.annotations.NullMarked;
