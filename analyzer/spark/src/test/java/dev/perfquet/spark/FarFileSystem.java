package dev.perfquet.spark;

import java.net.URI;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/// A folder behind the scheme `far`, which the job can reach only as it does HDFS.
public final class FarFileSystem extends RawLocalFileSystem {
  static final String SETTING = "spark.hadoop.fs.far.impl";

  @Override
  public URI getUri() {
    return URI.create("far:///");
  }

  /// Without Hadoop's native library, this would start chmod(1) for each file.
  @Override
  public void setPermission(org.apache.hadoop.fs.Path path, FsPermission permission) {}
}
