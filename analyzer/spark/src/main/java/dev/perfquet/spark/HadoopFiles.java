package dev.perfquet.spark;

import dev.perfquet.formats.store.RemoteFiles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;

/// A store's files on a Hadoop file system.
record HadoopFiles(FileSystem system, Path root) implements RemoteFiles {
  @Override
  public void list(String folder, Consumer<String> names) throws IOException {
    if (system.exists(at(folder))) {
      RemoteIterator<FileStatus> entries = system.listStatusIterator(at(folder));
      while (entries.hasNext()) {
        names.accept(entries.next().getPath().getName());
      }
    }
  }

  @Override
  public boolean fetch(String path, java.nio.file.Path to) throws IOException {
    try (InputStream in = system.open(at(path))) {
      Files.copy(in, to);
      return true;
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  @Override
  public void put(java.nio.file.Path from, String path) throws IOException {
    try (OutputStream out = system.create(at(path))) {
      Files.copy(from, out);
    }
  }

  @Override
  public void move(String from, String to) throws IOException {
    // File systems differ on whether a rename replaces its target, and on whether it throws.
    if (system.exists(at(to))) {
      delete(from);
    } else if (system.exists(at(from))) {
      system.mkdirs(at(to).getParent());
      if (!system.rename(at(from), at(to)) && !system.exists(at(to))) {
        throw new IOException("cannot rename " + at(from) + " to " + at(to));
      }
    }
  }

  @Override
  public void delete(String path) throws IOException {
    system.delete(at(path), false);
  }

  private Path at(String path) {
    return new Path(root, path);
  }
}
