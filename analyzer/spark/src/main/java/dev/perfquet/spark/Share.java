package dev.perfquet.spark;

import dev.perfquet.analyzer.fleet.Fleet;
import dev.perfquet.formats.PerfquetException;
import dev.perfquet.formats.store.RemoteStore;
import dev.perfquet.formats.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.util.SerializableConfiguration;

/// One task's work: its share of the runs, one at a time.
///
/// @param store a URI with its scheme
record Share(java.net.URI store, SerializableConfiguration hadoop)
    implements FlatMapFunction<Iterator<String>, Fleet> {
  RemoteStore remote() throws IOException {
    org.apache.hadoop.fs.Path root = new org.apache.hadoop.fs.Path(store);
    return new RemoteStore(new HadoopFiles(root.getFileSystem(hadoop.value()), root));
  }

  /// A mounted store has locks, and needs no copying.
  private boolean mounted() {
    return store.getScheme().equals("file");
  }

  @Override
  public Iterator<Fleet> call(Iterator<String> runIds) throws IOException {
    RemoteStore remote = remote();
    Fleet fleet = new Fleet();
    while (runIds.hasNext()) {
      String runId = runIds.next();
      try {
        fleet.merge(summarise(remote, runId));
      } catch (IOException | RuntimeException e) {
        if (Thread.currentThread().isInterrupted()
            || org.apache.hadoop.util.ShutdownHookManager.get().isShutdownInProgress()) {
          // The executor is at fault and not the run, so Spark must try it elsewhere.
          throw e;
        }
        fleet.trouble(
            runId,
            Fleet.Outcome.FAILED,
            e instanceof PerfquetException ? String.valueOf(e.getMessage()) : e.toString());
      }
    }
    return List.of(fleet).iterator();
  }

  private Fleet summarise(RemoteStore remote, String runId) throws IOException {
    Fleet one = new Fleet();
    if (mounted()) {
      Store local = Store.asItIs(Path.of(store.getPath()));
      local.settle(runId);
      one.add(local, runId);
      return one;
    }
    // Spark clears this folder even if the executor is killed.
    Path scratch = Files.createTempDirectory(Path.of(SparkFiles.getRootDirectory()), "run");
    try {
      remote.visit(runId, scratch, copy -> one.add(copy, runId));
      return one;
    } finally {
      FileUtil.fullyDelete(scratch.toFile());
    }
  }
}
