package dev.perfquet.recorder;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RunWriter;
import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Incidents;
import dev.perfquet.recorder.launch.StatusException;
import dev.perfquet.recorder.linux.Proc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;

/// One turn of a scheduled job. It holds a lock in the store, which the kernel frees if it dies.
final class Job implements AutoCloseable {
  /// EX_TEMPFAIL of sysexits.h.
  private static final int SKIPPED = 75;

  private final FileChannel lock;

  private Job(FileChannel lock) {
    this.lock = lock;
  }

  /// Takes the job's turn.
  ///
  /// @throws StatusException after storing a skipped run, if the last turn is still running
  static Job take(Store store, String name, RecordOptions options) {
    try {
      String plain = name.replaceAll("[^\\w.-]", "_");
      Path file =
          Files.createDirectories(store.root().resolve("_jobs"))
              .resolve(
                  plain.substring(0, Math.min(64, plain.length()))
                      + "-"
                      + HexFormat.of().toHexDigits(name.hashCode()));
      FileChannel channel =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (channel.tryLock() != null) {
        channel
            .truncate(0)
            .write(
                ByteBuffer.wrap(
                    ("pid "
                            + ProcessHandle.current().pid()
                            + ", since "
                            + Instant.now().truncatedTo(ChronoUnit.SECONDS))
                        .getBytes(UTF_8)));
        return new Job(channel);
      }
      channel.close();
      String detail =
          "the last turn of the job " + name + " is still running (" + Proc.text(file) + ")";
      try (RunWriter run = store.newRun()) {
        run.add(
            Incidents.row(0, Incidents.RECORDER, Incidents.SCHEDULE_OVERRUN, detail)
                .set(Incidents.SUBJECT, name)
                .set(Incidents.COUNT, 1));
        run.finish(RunDescription.skipped(options));
      }
      throw new StatusException(detail + ", so this one is skipped", SKIPPED);
    } catch (IOException e) {
      throw new PerfquetException("cannot lock the job " + name + " in " + store.root(), e);
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
