package dev.perfquet.formats.journal;

import dev.perfquet.formats.table.Dictionary;
import java.util.ArrayList;
import java.util.List;

/// The strings of the journal segment being written. Each segment starts afresh, so that memory
/// stays flat and a segment can be read alone.
final class SegmentNames {
  private Dictionary dictionary = new Dictionary();
  // A token stands in for the dictionary, which a long-lived name would otherwise keep alive.
  private Object owner = new Object();
  private int journaled;

  int code(String text) {
    return dictionary.code(Name.clean(text));
  }

  @SuppressWarnings("ReferenceEquality")
  int code(Name name) {
    if (name.codeOwner != owner) {
      name.code = dictionary.code(name.text);
      name.codeOwner = owner;
    }
    return name.code;
  }

  /// Returns the strings added since the last call.
  List<String> takeNew() {
    List<String> added = new ArrayList<>();
    while (journaled < dictionary.size()) {
      added.add(dictionary.text(journaled++));
    }
    return added;
  }

  void restart() {
    dictionary = new Dictionary();
    owner = new Object();
    journaled = 0;
  }
}
