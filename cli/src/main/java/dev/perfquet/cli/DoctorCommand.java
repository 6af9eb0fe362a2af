package dev.perfquet.cli;

import dev.perfquet.analyzer.finding.Words;
import dev.perfquet.recorder.Doctor;
import dev.perfquet.recorder.Recorder;
import dev.perfquet.reports.Json;
import dev.perfquet.reports.Terminal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
    description = "Show what this host can measure, and the fix for what it cannot.")
final class DoctorCommand extends Action {
  @Mixin Output output = new Output();

  @Override
  public Integer call() {
    List<Doctor.Line> lines = Doctor.examine(new Recorder());
    output.write(
        () ->
            lines.stream()
                .map(
                    line ->
                        Terminal.wrap(
                            String.format(
                                Locale.ROOT, "%-9s%-19s", Words.label(line.state()), line.topic()),
                            line.detail()))
                .collect(Collectors.joining()),
        () ->
            Json.document()
                .put(
                    "checks",
                    lines.stream()
                        .map(
                            line ->
                                new Json()
                                    .put("topic", line.topic())
                                    .put("state", line.state())
                                    .put("detail", line.detail()))
                        .toList())
                .render());
    return ExitStatus.FINE;
  }
}
