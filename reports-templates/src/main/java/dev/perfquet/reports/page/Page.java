package dev.perfquet.reports.page;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.reports.Json;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// A result for people: a verdict, then sections of sentences, a table and charts. No string in it
/// is markup.
public record Page(
    String title,
    Style style,
    String verdict,
    String headline,
    List<String> notes,
    List<Tile> tiles,
    List<Card> cards,
    List<Section> sections) {
  public Page(
      String title,
      Style style,
      String verdict,
      String headline,
      List<String> notes,
      List<Section> sections) {
    this(title, style, verdict, headline, notes, List.of(), List.of(), sections);
  }

  /// A figure that is shown large.
  public record Tile(String label, String value, String remark, Style style) {}

  /// A finding. `advice` may be empty.
  public record Card(
      Style style, String badge, String title, String aside, String text, String advice) {}

  /// Says how many cards follow the first `shown`.
  public String moreCards(int shown) {
    return Words.count(cards.size() - shown, "more finding")
        + " left out: --format csv or json has them all.";
  }

  public enum Style {
    PLAIN,
    NAME,
    PROSE,
    MUTED,
    GOOD,
    WARN,
    BAD;

    public String css() {
      return Words.label(this);
    }
  }

  public record Cell(String text, Style style) {
    public Cell(String text) {
      this(text, Style.PLAIN);
    }
  }

  public record Heading(String text, boolean right) {
    /// Takes the headings, of which those that start with `>` are set to the right.
    public static List<Heading> of(String... texts) {
      return Stream.of(texts)
          .map(text -> new Heading(text.replaceFirst("^>", ""), text.startsWith(">")))
          .toList();
    }
  }

  /// A chart, which only HTML shows. `kind` names the function that draws it.
  public record Chart(String kind, String caption, Json data) {}

  /// A part of a page. A folded one starts closed, and is left out of plain text.
  public record Section(
      String title,
      List<String> paragraphs,
      List<Heading> headings,
      List<List<Cell>> rows,
      List<Chart> charts,
      boolean folded) {
    /// Drops the columns that have nothing in them.
    public Section {
      List<List<Cell>> all = rows;
      List<Integer> used =
          IntStream.range(0, headings.size())
              .filter(i -> all.stream().anyMatch(row -> !row.get(i).text().isEmpty()))
              .boxed()
              .toList();
      headings = used.stream().map(headings::get).toList();
      rows = all.stream().map(row -> used.stream().map(row::get).toList()).toList();
    }

    public Section titled(String newTitle) {
      return new Section(newTitle, paragraphs, headings, rows, charts, folded);
    }

    boolean hasText() {
      return !paragraphs.isEmpty() || !rows.isEmpty();
    }

    /// Says how many rows follow the first `shown`.
    public String more(int shown) {
      return Words.count(rows.size() - shown, "more row")
          + " left out: --format csv or json has them all.";
    }
  }

  /// Drops the sections that have nothing in them.
  public Page {
    sections =
        sections.stream()
            .filter(section -> section.hasText() || !section.charts().isEmpty())
            .toList();
  }
}
