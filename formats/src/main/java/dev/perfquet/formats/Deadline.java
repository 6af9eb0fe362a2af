package dev.perfquet.formats;

import org.jspecify.annotations.Nullable;

/// A time budget, as `--deadline` gives it.
///
/// @param text as it was written, which is how a run stores it
/// @param names null for the whole command
public record Deadline(
    String text, @Nullable Glob names, boolean kernels, boolean regions, long budgetNs) {
  private static final String KERNEL = "kernel:";
  private static final String REGION = "region:";

  /// Reads `90s`, `kernel:GLOB=50ms`, `region:GLOB=5ms` or `GLOB=5ms`.
  public static Deadline parse(String text) {
    int equals = text.lastIndexOf('=');
    long budgetNs = Durations.parse(text.substring(equals + 1));
    if (equals < 0) {
      return new Deadline(text, null, false, false, budgetNs);
    }
    boolean kernelsOnly = text.startsWith(KERNEL);
    boolean regionsOnly = text.startsWith(REGION);
    String glob =
        text.substring(kernelsOnly ? KERNEL.length() : regionsOnly ? REGION.length() : 0, equals)
            .strip();
    if (glob.isEmpty()) {
      throw new BadInputException(
          "the deadline '"
              + text
              + "' has no name before '=': write 'parse=5ms', or '90s' for the whole command");
    }
    return new Deadline(text, new Glob(glob), !regionsOnly, !kernelsOnly, budgetNs);
  }

  public boolean wholeCommand() {
    return names == null;
  }

  public boolean matches(String name) {
    return names != null && names.matches(name);
  }
}
