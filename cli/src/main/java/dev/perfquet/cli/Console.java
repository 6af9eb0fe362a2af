package dev.perfquet.cli;

import dev.perfquet.reports.Terminal;

/// Messages go to stderr, as results go to a [Sink].
final class Console {
  private Console() {}

  static void say(String message) {
    System.err.println("perfquet: " + Terminal.safe(message));
  }
}
