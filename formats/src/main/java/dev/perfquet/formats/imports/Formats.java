package dev.perfquet.formats.imports;

import dev.perfquet.formats.imports.gpu.Kineto;
import dev.perfquet.formats.imports.gpu.Nsys;
import dev.perfquet.formats.imports.gpu.Rocprof;
import dev.perfquet.formats.imports.input.Format;
import dev.perfquet.formats.imports.input.Input;
import dev.perfquet.formats.imports.perf.PerfData;
import dev.perfquet.formats.imports.stat.PerfStat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Tells what kind of file an input is, from its content.
final class Formats {
  private static final List<Format> ALL =
      List.of(new PerfData(), new Kineto(), new Nsys(), new Rocprof(), new PerfStat());

  private static final String NSYS_EXPORT =
      "Export it with `nsys stats -r cuda_gpu_trace,cuda_api_trace -f csv -o NAME REPORT`, and import the CSV files";
  private static final String ROCPROF_EXPORT =
      "Record with `rocprofv3 --kernel-trace --output-format csv -d FOLDER -- COMMAND`, and import the folder";

  /// What a file's head may show, and what to tell someone who brings such a file.
  private record Unsupported(String pattern, String advice) {}

  private static final List<Unsupported> UNSUPPORTED =
      List.of(
          new Unsupported("\\A\\s*\\z", "it is empty"),
          new Unsupported(
              "\\ANVIDIA Tegra Profiler Report",
              "it is an Nsight Systems report, whose format is private. " + NSYS_EXPORT),
          new Unsupported(
              "\\ASQLite format 3",
              "it is an SQLite database. From Nsight Systems: "
                  + NSYS_EXPORT
                  + ". From rocprofv3: run `rocpd convert -i FILE --output-format csv`"),
          new Unsupported(
              "(?i)Time \\(%\\)\\W+Total Time",
              "it is an Nsight Systems summary, which has totals but no timeline. " + NSYS_EXPORT),
          new Unsupported(
              "(?i)KernelName\\W+gpu-id|BeginNs\\W+EndNs|Dispatch_ID\\W+GPU_ID",
              "it is from rocprof v1 or v2, whose files are not supported. " + ROCPROF_EXPORT),
          new Unsupported(
              "(?i)Calls\\W+TotalDurationNs",
              "it is a rocprof summary, which has totals but no timeline. " + ROCPROF_EXPORT),
          new Unsupported(
              "(?i)Correlation_Id",
              "it looks like rocprofv3's CSV, but is another kind of trace or lacks a column, such as a name, an agent or a timestamp. "
                  + ROCPROF_EXPORT),
          new Unsupported(
              "(?i)\\b(CorrId|Strm)\\b",
              "it looks like an Nsight Systems report, but lacks one of the columns Start, Duration, Name, and Strm or Pid and Tid. "
                  + NSYS_EXPORT),
          new Unsupported("\"rocprofiler-sdk-tool\"", "it is rocprofv3's JSON. " + ROCPROF_EXPORT),
          new Unsupported(
              "Performance counter stats for|(?m)^#\\s+time\\s.*counts\\s+unit",
              "it is perf stat's output for people, whose numbers are rounded and spelled by locale. Run `perf stat -x, -o FILE` or `perf stat -j -o FILE`"),
          new Unsupported(
              "(?m)^# (Overhead|Samples:|captured on)|^\\S.{0,30}\\s\\d+ +(\\[\\d+\\] +)?\\d+\\.\\d{6,9}: ",
              "it is text from perf report or perf script. Import the perf.data that it came from"),
          new Unsupported(
              "\\APK\\x03\\x04",
              "it is a zip archive or a workbook. Unpack it, or save the sheet as CSV"),
          new Unsupported(
              "\\A(\\(\\uFFFD/\\uFFFD|\\uFFFD7zXZ|BZh\\d1AY|(?s:.{200,257})ustar)",
              "it is an archive, or compressed with something other than gzip. Unpack it first"),
          new Unsupported(
              "\\APAR1",
              "it is a Parquet file. To add another store's runs, copy that store over this one"));

  private Formats() {}

  /// Returns the file's format, or fails with what the file is and how to get one that can be
  /// imported.
  static Format of(Input file) {
    return of(file, file.head());
  }

  static Format of(Input file, String head) {
    for (Format format : ALL) {
      if (format.recognises(head)) {
        return format;
      }
    }
    Matcher rounded = Pattern.compile("\\b\\d\\.\\d{1,8}E\\+1\\d\\b").matcher(head);
    String gone =
        rounded.find()
            ? ". Its times are gone too, rounded by a spreadsheet to " + rounded.group()
            : "";
    throw file.bad(
        UNSUPPORTED.stream()
            .filter(kind -> Pattern.compile(kind.pattern()).matcher(head).find())
            .map(kind -> kind.advice() + gone)
            .findFirst()
            .orElse(
                "it is none of the kinds that can be imported: perf.data, perf stat -x or -j, a PyTorch trace, or CSV from Nsight Systems or rocprofv3"));
  }
}
