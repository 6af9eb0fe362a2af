package dev.perfquet.reports.gate;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.analyzer.gate.Unit;
import dev.perfquet.analyzer.gate.Verdict;
import dev.perfquet.reports.page.JUnit;
import dev.perfquet.reports.page.Page;
import java.util.List;
import java.util.Locale;

/// Writes a gate's figures and verdicts for people. What is unknown is a dash.
final class Figures {
  private Figures() {}

  static String amount(String metric, double value) {
    return Double.isNaN(value) ? "-" : Unit.of(metric).format(value);
  }

  /// Returns a ratio as a change: 1.052 is `+5.2%`.
  static String change(double ratio) {
    if (!Double.isFinite(ratio)) {
      return Double.isNaN(ratio) ? "-" : "from 0";
    }
    return String.format(
            Locale.ROOT, Math.abs(ratio - 1) < 0.9995 ? "%+.1f%%" : "%+,.0f%%", 100 * (ratio - 1))
        .replaceFirst("^[-+]0\\.0%", "0.0%");
  }

  static String share(double share) {
    return Double.isFinite(share) ? String.format(Locale.ROOT, "%.1f%%", 100 * share) : "-";
  }

  static Page.Style style(Verdict verdict) {
    return switch (verdict) {
      case REGRESSION -> Page.Style.BAD;
      case UNTRUSTED, INCONCLUSIVE -> Page.Style.WARN;
      case IMPROVEMENT -> Page.Style.GOOD;
      case UNCHANGED -> Page.Style.MUTED;
    };
  }

  static Page.Cell cell(Verdict verdict) {
    return new Page.Cell(Words.label(verdict), style(verdict));
  }

  static Page page(
      String command,
      Verdict verdict,
      String headline,
      List<String> notes,
      List<Page.Section> sections) {
    return new Page(
        "perfquet " + command,
        verdict == Verdict.UNCHANGED ? Page.Style.GOOD : style(verdict),
        verdict.name().charAt(0) + Words.label(verdict).substring(1),
        headline,
        notes,
        sections);
  }

  /// Joins the first few of some phrases.
  static String some(List<String> phrases) {
    int shown = Math.min(3, phrases.size());
    return String.join(", ", phrases.subList(0, shown))
        + (phrases.size() > shown ? " and " + Words.count(phrases.size() - shown) + " more" : "");
  }

  static String name(String name) {
    return Words.clip(name, 70);
  }

  static String commit(String commit) {
    return commit.matches("[0-9a-f]{40,}") ? commit.substring(0, 10) : commit;
  }

  static JUnit.Outcome outcome(Verdict verdict, boolean strict) {
    return switch (verdict) {
      case REGRESSION -> JUnit.Outcome.FAILURE;
      case UNTRUSTED -> JUnit.Outcome.ERROR;
      case INCONCLUSIVE -> strict ? JUnit.Outcome.FAILURE : JUnit.Outcome.SKIPPED;
      case IMPROVEMENT, UNCHANGED -> JUnit.Outcome.PASSED;
    };
  }
}
