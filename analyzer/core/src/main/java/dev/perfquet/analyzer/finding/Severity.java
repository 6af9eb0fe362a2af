package dev.perfquet.analyzer.finding;

/// How much a finding matters. A healthy run has none above `INFO`.
public enum Severity {
  INFO,
  WARNING,
  ERROR;

  public static Severity warningIf(boolean matters) {
    return matters ? WARNING : INFO;
  }
}
