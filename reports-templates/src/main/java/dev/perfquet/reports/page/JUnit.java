package dev.perfquet.reports.page;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.reports.Terminal;
import java.io.StringWriter;
import java.util.List;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/// Writes results as the JUnit XML that CI servers show.
public final class JUnit {
  public enum Outcome {
    PASSED,
    FAILURE,
    ERROR,
    SKIPPED
  }

  public record Case(String group, String name, Outcome outcome, String message) {}

  private JUnit() {}

  public static String render(String suite, List<Case> cases) {
    StringWriter out = new StringWriter();
    try {
      XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out);
      xml.writeStartDocument("UTF-8", "1.0");
      for (String element : List.of("testsuites", "testsuite")) {
        xml.writeCharacters("\n");
        xml.writeStartElement(element);
        xml.writeAttribute("name", suite);
        xml.writeAttribute("tests", String.valueOf(cases.size()));
        xml.writeAttribute("failures", count(cases, Outcome.FAILURE));
        xml.writeAttribute("errors", count(cases, Outcome.ERROR));
        xml.writeAttribute("skipped", count(cases, Outcome.SKIPPED));
      }
      for (Case each : cases) {
        xml.writeCharacters("\n");
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", text(each.group));
        xml.writeAttribute("name", text(each.name));
        xml.writeStartElement(
            each.outcome == Outcome.PASSED ? "system-out" : Words.label(each.outcome));
        if (each.outcome != Outcome.PASSED) {
          xml.writeAttribute("message", text(each.message));
        }
        xml.writeCharacters(text(each.message));
        xml.writeEndElement();
        xml.writeEndElement();
      }
      xml.writeCharacters("\n");
      xml.writeEndDocument();
      xml.close();
    } catch (XMLStreamException e) {
      throw new IllegalStateException(e);
    }
    return out + "\n";
  }

  private static String count(List<Case> cases, Outcome outcome) {
    return String.valueOf(cases.stream().filter(each -> each.outcome == outcome).count());
  }

  /// XML has no way to write these characters, even escaped.
  private static String text(String text) {
    return Terminal.safe(text).replaceAll("[\\x{FFFE}\\x{FFFF}\\p{Cs}]", "\uFFFD");
  }
}
