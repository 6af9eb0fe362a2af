package dev.perfquet.cli;

import dev.perfquet.formats.BadInputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/// The options that name a new run.
final class Naming {
  @Option(
      names = "--name",
      paramLabel = "NAME",
      order = 80,
      description =
          "The run's name. Default: that of the program or the imported file, or `bench`.")
  @Nullable String name;

  @Option(
      names = "--label",
      paramLabel = "KEY=VALUE",
      order = 81,
      description = "A label to find the run by. Repeatable.")
  List<String> labels = new ArrayList<>();

  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  Map<String, String> labels() {
    // An imported file may come from anywhere, so only a recording takes this folder's commit and
    // this job's labels.
    boolean recording =
        command != null
            && (command.userObject() instanceof RecordCommand
                || command.userObject() instanceof BenchCommand);
    Map<String, String> parsed =
        recording ? Origin.labels(Path.of(""), System.getenv()) : new TreeMap<>();
    for (String label : labels) {
      String[] pair = label.split("=", 2);
      String key = pair[0].strip();
      if (pair.length < 2 || key.isEmpty() || key.contains(",")) {
        throw new BadInputException(
            "'" + label + "' is not a label: write KEY=VALUE, with no comma in KEY");
      }
      if (key.equals("name") || key.equals("host")) {
        throw new BadInputException(
            "'"
                + key
                + "' cannot be a label, as every run has its own. Use another key"
                + (key.equals("name") ? ", or --name" : ""));
      }
      parsed.put(key, pair[1]);
    }
    return parsed;
  }
}
