package dev.perfquet.recorder.events;

import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// The kernel's tracepoints. Where tracefs is not mounted, root gets a private mount that nobody
/// else sees.
public final class Tracefs {
  private static final int FSCONFIG_CMD_CREATE = 6;
  private static final int CLOEXEC = 1;
  private static final @Nullable Path EVENTS = find();

  private Tracefs() {}

  /// Returns the `events` folder, or null if this process cannot read it.
  public static @Nullable Path events() {
    return EVENTS;
  }

  private static @Nullable Path find() {
    for (Path mount : Proc.mounts("tracefs", "")) {
      if (Files.isReadable(mount.resolve("events"))) {
        return mount.resolve("events");
      }
    }
    try (Struct type = Struct.of("tracefs")) {
      long context = Syscall.FSOPEN.call(type.address, CLOEXEC, 0);
      if (context < 0) {
        return null;
      }
      long mount =
          Syscall.FSCONFIG.call(context, FSCONFIG_CMD_CREATE, 0) < 0
              ? -1
              : Syscall.FSMOUNT.call(context, CLOEXEC, 0);
      Syscall.close(context);
      return mount < 0 ? null : Path.of("/proc/self/fd/" + mount + "/events");
    }
  }
}
