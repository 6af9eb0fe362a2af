package dev.perfquet.formats.store;

import dev.perfquet.formats.table.Table;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A store on a file system without locks. Each run is worked on in a local copy.
///
/// Results go back by the steps of [Results]: staged, committed by a record, then moved. The same
/// run always gives the same bytes, so a step can be repeated after a crash.
public final class RemoteStore {
  private static final String UPLOAD = ".upload";

  private final RemoteFiles remote;

  public RemoteStore(RemoteFiles remote) {
    this.remote = remote;
  }

  /// Returns the ids of the finished runs that were added at `sinceUnixNs` or later, oldest first.
  public List<String> runIds(long sinceUnixNs) throws IOException {
    Set<String> ids = new TreeSet<>();
    remote.list(
        Layout.MANIFESTS,
        name -> {
          if (RunIds.in(name) instanceof String id) {
            ids.add(id);
          }
        });
    return ids.stream()
        .filter(id -> sinceUnixNs <= 0 || RunIds.addedNs(id) >= sinceUnixNs)
        .toList();
  }

  /// Copies a run to the empty folder `scratch`, passes on that store, and sends back the results
  /// that `work` saved in it. Raw tables are copied only if the run lacks sound results.
  public void visit(String runId, Path scratch, Consumer<Store> work) throws IOException {
    Layout copy = new Layout(scratch);
    Manifest run = fetchRecord(copy, copy.manifest(runId));
    List<Table> unsaved = new ArrayList<>();
    for (Table table : Tables.RESULTS) {
      Path record = copy.record(runId, table.name());
      if (fetchRecord(copy, record) instanceof Manifest saved) {
        String path = saved.path(saved.files().getFirst());
        if (!fetch(copy, path)) {
          remote.move(copy.relative(copy.pending(runId, table.name())), path);
          fetch(copy, path);
        }
      } else if (!Files.exists(record)) {
        unsaved.add(table);
      }
    }
    Results results = new Results(copy, runId);
    if (run != null && Tables.RESULTS.stream().anyMatch(table -> results.read(table) == null)) {
      fetchRecord(copy, copy.record(runId, Layout.PRUNED));
      for (StoredFile file : run.files()) {
        fetch(copy, run.path(file));
      }
    }
    work.accept(Store.asItIs(scratch));
    for (Table table : unsaved) {
      Path record = copy.record(runId, table.name());
      if (Files.exists(record)) {
        Manifest saved = Manifest.read(record);
        String path = saved.path(saved.files().getFirst());
        String staged = copy.relative(copy.pending(runId, table.name()));
        // What a dead writer staged may be from another version of the analyzer.
        remote.delete(staged);
        send(scratch.resolve(path), staged);
        send(record, copy.relative(record));
        remote.move(staged, path);
      }
    }
  }

  /// Deletes what dead writers left half sent. Call it when no writer is at work.
  public void sweep() throws IOException {
    List<String> names = new ArrayList<>();
    remote.list(Layout.WORK, names::add);
    for (String name : names) {
      if (name.endsWith(UPLOAD)) {
        remote.delete(Layout.WORK + "/" + name);
      }
    }
  }

  private void send(Path file, String path) throws IOException {
    String upload = Layout.WORK + "/" + java.util.UUID.randomUUID() + UPLOAD;
    remote.put(file, upload);
    remote.move(upload, path);
  }

  private boolean fetch(Layout copy, String path) throws IOException {
    Path file = copy.root().resolve(path);
    Files.createDirectories(Layout.parent(file));
    return remote.fetch(path, file);
  }

  /// Returns null for a record that is missing or damaged, which the copy's readers will find too.
  private @Nullable Manifest fetchRecord(Layout copy, Path record) throws IOException {
    boolean exists = fetch(copy, copy.relative(record));
    try {
      return exists ? Manifest.read(record) : null;
    } catch (IOException e) {
      return null;
    }
  }
}
