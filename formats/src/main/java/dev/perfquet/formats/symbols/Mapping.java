package dev.perfquet.formats.symbols;

import org.jspecify.annotations.Nullable;

/// A stretch of a process's address space that holds code.
///
/// @param offset where `start` falls in the file
/// @param inode the file's inode, or 0 if unknown
/// @param buildId the file's build id if the record had one
/// @param mappedUnixNs when it was mapped, or was seen to be
public record Mapping(
    long start,
    long end,
    long offset,
    String path,
    long inode,
    @Nullable String buildId,
    long mappedUnixNs) {
  /// Returns whether no file backs it, so that any code in it was made at run time.
  boolean anonymous() {
    return path.isEmpty()
        || path.startsWith("//anon")
        || path.startsWith("/dev/zero")
        || path.startsWith("/anon_hugepage")
        || path.startsWith("/memfd:")
        || path.startsWith("/SYSV")
        || path.startsWith("[anon")
        || path.equals("[heap]")
        || path.startsWith("[stack");
  }

  Mapping cut(long from, long to) {
    return new Mapping(from, to, offset + from - start, path, inode, buildId, mappedUnixNs);
  }
}
