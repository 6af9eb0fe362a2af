package dev.perfquet.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.analyzer.fleet.Fleet;
import dev.perfquet.formats.BadInputException;
import dev.perfquet.formats.Durations;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.reports.fleet.FleetReport;
import dev.perfquet.reports.page.Html;
import dev.perfquet.reports.page.Markdown;
import dev.perfquet.reports.page.PlainText;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// The program that `spark-submit` runs.
@CommandLine.Command(
    name = "spark-submit perfquet-spark.jar",
    sortOptions = false,
    description = "Save the metrics and findings of a store's runs, and report on the fleet.",
    footer =
        "%nExits 0 even if runs are damaged, 2 on bad usage, and 4 if a run failed for another reason.")
public final class FleetJob {
  private static final int BAD_INPUT = 2;
  private static final int FAILED = 4;

  /// Enough for a task to outweigh its start, and few enough that little is redone after a lost
  /// worker.
  private static final int RUNS_PER_TASK = 200;

  private static final int FEWEST_TASKS = 16;

  enum Format {
    TEXT,
    JSON,
    MARKDOWN,
    HTML
  }

  @Parameters(
      paramLabel = "STORE",
      description = "The store: a path or a URI, such as hdfs://name/perfquet.")
  String store = "";

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Only runs that were added within TIME, such as 7d.")
  @Nullable String since;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (the default), json, markdown or html.")
  Format format = Format.TEXT;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Write the report to FILE, a path or a URI.")
  @Nullable String output;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    int status = run(args);
    // Some cluster managers take any call of exit for a failure.
    if (status != 0) {
      System.exit(status);
    }
  }

  static int run(String... args) {
    FleetJob job = new FleetJob();
    try {
      if (CommandLine.printHelpIfRequested(
          new CommandLine(job)
              .setCaseInsensitiveEnumValuesAllowed(true)
              .setExpandAtFiles(false)
              .parseArgs(args))) {
        return 0;
      }
      long sinceNs =
          job.since == null
              ? 0
              : TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis())
                  - Durations.parse(job.since);
      try (JavaSparkContext spark =
          new JavaSparkContext(new SparkConf().setIfMissing("spark.app.name", "perfquet"))) {
        Fleet fleet = job.analyse(spark, sinceNs);
        job.write(spark, fleet);
        return fleet.count(Fleet.Outcome.FAILED) == 0 ? 0 : FAILED;
      }
    } catch (CommandLine.ParameterException | PerfquetException | IOException e) {
      System.err.println("perfquet: " + e.getMessage());
      return e instanceof BadInputException || e instanceof CommandLine.ParameterException
          ? BAD_INPUT
          : FAILED;
    }
  }

  private Fleet analyse(JavaSparkContext spark, long sinceNs) throws IOException {
    Path root = new Path(store);
    FileSystem system = root.getFileSystem(spark.hadoopConfiguration());
    Share share =
        new Share(
            system.makeQualified(root).toUri(),
            new SerializableConfiguration(spark.hadoopConfiguration()));
    List<String> runIds = share.remote().runIds(sinceNs);
    if (runIds.isEmpty()) {
      throw new BadInputException(
          "there are no finished runs at "
              + share.store()
              + (since == null ? "" : " from the last " + since));
    }
    int tasks =
        Math.min(
            runIds.size(),
            Math.max(
                Math.max(FEWEST_TASKS, spark.defaultParallelism()), runIds.size() / RUNS_PER_TASK));
    Fleet fleet = spark.parallelize(runIds, tasks).mapPartitions(share).reduce(Fleet::merge);
    share.remote().sweep();
    return fleet;
  }

  private void write(JavaSparkContext spark, Fleet fleet) throws IOException {
    byte[] report =
        (switch (format) {
              case TEXT -> PlainText.render(FleetReport.page(fleet));
              case JSON -> FleetReport.json(fleet);
              case MARKDOWN -> Markdown.render(FleetReport.page(fleet));
              case HTML -> Html.render(FleetReport.page(fleet));
            })
            .getBytes(UTF_8);
    if (output == null) {
      System.out.write(report);
      System.out.flush();
      return;
    }
    Path file = new Path(output);
    FileSystem system = file.getFileSystem(spark.hadoopConfiguration());
    // Hadoop's local file system would leave a checksum file beside the report.
    try (OutputStream out =
        (system instanceof LocalFileSystem local ? local.getRaw() : system).create(file)) {
      out.write(report);
    }
  }
}
