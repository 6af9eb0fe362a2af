package dev.perfquet.reports.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.reports.Json;
import dev.perfquet.reports.Terminal;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Writes a page as one HTML file that needs no network. The templates escape whatever they are
/// given.
public final class Html {
  public static final int OPEN_CARDS = 4;
  private static final int MOST_ROWS = 2_000;
  private static final int MOST_BYTES = 4_900_000;
  private static final int LONGEST_TEXT = 1_000;
  private static final int NAME_WIDTH = 90;

  private Html() {}

  public static String render(Page page) {
    for (int rows = MOST_ROWS; ; rows /= 2) {
      StringOutput out = new StringOutput();
      TemplateEngine.createPrecompiled(ContentType.Html)
          .render("page.jte", Map.<String, Object>of("page", page, "mostRows", rows), out);
      if (rows < 16 || out.toString().getBytes(UTF_8).length <= MOST_BYTES) {
        return out.toString();
      }
    }
  }

  /// Returns a chart's data for a script element, in which only `<` could mean anything to HTML.
  public static String data(Page.Chart chart) {
    return Json.compact(chart.data()).replace("<", "\\u003c");
  }

  /// Spells out the characters that would be invisible, or reorder their neighbours.
  public static String text(String text) {
    return Terminal.safe(Words.clip(text, LONGEST_TEXT));
  }

  /// Returns a cell's text, with a long name shortened.
  public static String text(Page.Cell cell) {
    return text(whole(cell) == null ? cell.text() : Words.clip(cell.text(), NAME_WIDTH));
  }

  /// Returns all of a name that is shown shortened, or else null.
  public static @Nullable String whole(Page.Cell cell) {
    return cell.style() == Page.Style.NAME && cell.text().length() > NAME_WIDTH
        ? text(cell.text())
        : null;
  }

  /// Returns a script or style sheet that is bundled with this class.
  public static String resource(String name) {
    try (InputStream in = Objects.requireNonNull(Html.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
