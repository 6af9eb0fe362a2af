package dev.perfquet.recorder;

import dev.perfquet.recorder.probe.ProbeDecoder;
import dev.perfquet.recorder.probe.ProbeDrain;
import dev.perfquet.recorder.probe.ProbeSocket;
import dev.perfquet.recorder.watch.Watchdog;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Regions, counter reads and GPU work, from the probes inside a launched command.
final class ProbeFeed implements Feed {
  private final ProbeSocket socket;
  private final RowWriter writer;
  private final Watchdog watchdog;
  private final ProbeDecoder decoder;
  private @Nullable ProbeDrain drain;

  ProbeFeed(ProbeSocket socket, ProbeDecoder decoder, Watchdog watchdog, RowWriter writer) {
    this.socket = socket;
    this.decoder = decoder;
    this.watchdog = watchdog;
    this.writer = writer;
  }

  @Override
  public void start(long startNs, long startUnixNs) {
    decoder.startAt(startNs);
    watchdog.startAt(startNs);
    drain = new ProbeDrain(socket, decoder, writer, watchdog.armed());
  }

  @Override
  public void stop(long endNs) {
    Objects.requireNonNull(drain).finish();
    writer.execute(decoder::finish);
  }
}
