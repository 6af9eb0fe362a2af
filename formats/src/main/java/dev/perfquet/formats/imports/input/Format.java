package dev.perfquet.formats.imports.input;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// A kind of file that can be imported.
public interface Format {
  /// Returns the value of `runs.source`.
  String source();

  /// Returns whether a file that starts with `head` is of this kind.
  boolean recognises(String head);

  /// Returns a name that files share when they are parts of one recording and lie side by side, or
  /// null if a file stands alone.
  default @Nullable String family(Input file, boolean wholeFolder) {
    return null;
  }

  /// Writes the files, at least one, as one run.
  void read(List<Input> files, Destination run);
}
