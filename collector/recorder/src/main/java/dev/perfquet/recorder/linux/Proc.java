package dev.perfquet.recorder.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads the kernel's small text files. A file that is absent or hidden reads as null or empty.
public final class Proc {
  private Proc() {}

  public static @Nullable String text(Path file) {
    // A sysctl answers only the first read, so that read must be large enough.
    try (InputStream in = new java.io.BufferedInputStream(Files.newInputStream(file))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      return null;
    }
  }

  public static List<String> lines(Path file) {
    String text = text(file);
    return text == null ? List.of() : text.lines().toList();
  }

  public static long number(Path file, long ifAbsent) {
    String text = text(file);
    return text == null ? ifAbsent : Long.parseLong(text);
  }

  /// Returns a setting under `kernel.`.
  public static long sysctl(String name, long ifAbsent) {
    return number(Path.of("/proc/sys/kernel", name), ifAbsent);
  }

  /// Returns the value in the first `name: value` line.
  public static @Nullable String field(Path file, String name) {
    for (String line : lines(file)) {
      int colon = line.indexOf(':');
      if (colon > 0 && line.substring(0, colon).strip().equals(name)) {
        return line.substring(colon + 1).strip();
      }
    }
    return null;
  }

  /// Returns a field of a process's `stat`, counted from 0 for its state.
  public static @Nullable String stat(String process, int field) {
    String stat = text(Path.of("/proc", process, "stat"));
    return stat == null ? null : stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[field];
  }

  /// Returns the sorted names in a folder.
  public static List<String> names(Path folder) {
    String[] names = folder.toFile().list();
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }

  /// Returns the process or thread ids in a folder of /proc.
  public static List<Integer> ids(Path folder) {
    return names(folder).stream()
        .filter(name -> Character.isDigit(name.charAt(0)))
        .map(Integer::valueOf)
        .toList();
  }

  /// Reads a list of ranges such as `0-3,8`.
  public static BitSet ranges(String text) {
    BitSet set = new BitSet();
    for (String range : text.isBlank() ? new String[0] : text.strip().split(",", -1)) {
      String[] ends = range.split("-", 2);
      set.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
    }
    return set;
  }

  /// Returns where the file systems of a type are mounted, among those that have `option`.
  public static List<Path> mounts(String type, String option) {
    return lines(Path.of("/proc/self/mounts")).stream()
        .map(line -> line.split(" ", -1))
        .filter(fields -> fields[2].equals(type) && fields[3].contains(option))
        .map(fields -> Path.of(fields[1]))
        .toList();
  }
}
