package dev.perfquet.cli;

import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.imports.Importer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description =
        "Turn files of perf record, perf stat, PyTorch's profiler, Nsight Systems or rocprofv3 into runs.")
final class ImportCommand extends Action implements Importer.Listener {
  @Parameters(
      paramLabel = "FILE",
      arity = "1..*",
      description =
          "A file, a folder of them, or - for standard input. The content tells the kind.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--merge",
      description = "Make one run of all files, such as the ranks of one job.")
  boolean merge;

  @Mixin Naming naming = new Naming();

  private int status = ExitStatus.FINE;

  @Override
  public Integer call() {
    new Importer(store(), naming.name, naming.labels(), this).importAll(files, merge);
    return status;
  }

  @Override
  public void imported(Importer.Imported run) {
    say(
        run.added()
            ? "imported " + run.files() + " (" + run.source() + ") as run " + run.runId()
            : run.files()
                + " is already imported, as run "
                + run.runId()
                + ". Another --name or --label would make a second run");
  }

  @Override
  public void notice(String message) {
    say(message);
  }

  @Override
  public void failed(BadInputException failure) {
    status = ExitStatus.report(failure, failures());
  }
}
