package dev.perfquet.formats.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// The right to write an unfinished run. The kernel frees it when its holder dies.
///
/// The lock file names its host and its own inode, which tells the original from a copy whose
/// recorder may be alive elsewhere.
final class RunLock implements AutoCloseable {
  static final String FILE = "lock";

  /// Closing any descriptor of a file drops the process's lock on it, so these are never opened
  /// twice.
  private static final Set<String> HELD = ConcurrentHashMap.newKeySet();

  private final String key;
  private final FileChannel channel;

  private RunLock(String key, FileChannel channel) {
    this.key = key;
    this.channel = channel;
  }

  /// Creates the folder and locks it.
  static RunLock create(WorkFolder work) throws IOException {
    Files.createDirectories(work.path());
    Path file = work.path().resolve(FILE);
    HELD.add(key(work));
    RunLock lock =
        new RunLock(
            key(work),
            FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE));
    try {
      lock.channel.lock();
      lock.channel.write(ByteBuffer.wrap(identity(file)));
      return lock;
    } catch (IOException e) {
      lock.close();
      throw e;
    }
  }

  /// Takes the lock of a run whose writer, on this host and in this very folder, has died.
  static @Nullable RunLock inherit(WorkFolder work) throws IOException {
    if (!HELD.add(key(work))) {
      return null;
    }
    boolean taken = false;
    try {
      Path file = work.path().resolve(FILE);
      if (!Arrays.equals(Files.readAllBytes(file), identity(file))) {
        return null;
      }
      FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
      taken = channel.tryLock() != null;
      if (!taken) {
        channel.close();
      }
      return taken ? new RunLock(key(work), channel) : null;
    } finally {
      if (!taken) {
        HELD.remove(key(work));
      }
    }
  }

  /// Returns whether a process holds the run's lock. It needs no write access.
  static boolean held(WorkFolder work) {
    if (HELD.contains(key(work))) {
      return true;
    }
    try (FileChannel channel = FileChannel.open(work.path().resolve(FILE))) {
      return channel.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (IOException e) {
      return false;
    }
  }

  private static String key(WorkFolder work) {
    return work.path().toAbsolutePath().normalize().toString();
  }

  private static byte[] identity(Path file) throws IOException {
    Path host = Path.of("/proc/sys/kernel/hostname");
    return ((Files.exists(host)
                ? Files.readAllLines(host, ISO_8859_1) + " " + Files.getAttribute(file, "unix:ino")
                : "elsewhere")
            + "\n")
        .getBytes(UTF_8);
  }

  @Override
  public void close() throws IOException {
    channel.close();
    HELD.remove(key);
  }
}
