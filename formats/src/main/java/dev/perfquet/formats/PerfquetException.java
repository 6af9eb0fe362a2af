package dev.perfquet.formats;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;

/// A failure whose message is written for the user: it names the cause and, where known, the fix.
public class PerfquetException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public PerfquetException(String message) {
    super(message);
  }

  /// Reports that `action`, such as "cannot write to the store", met an I/O error.
  public PerfquetException(String action, IOException cause) {
    super(action + ": " + explain(cause), cause);
  }

  /// Returns the operating system's reason, which the JDK leaves out of some messages.
  public static String explain(IOException e) {
    return switch (e) {
      case NoSuchFileException _ -> e.getMessage() + " does not exist";
      case AccessDeniedException _ -> "permission denied on " + e.getMessage();
      case FileAlreadyExistsException _, NotDirectoryException _ ->
          e.getMessage() + " is not a folder";
      default -> String.valueOf(e.getMessage());
    };
  }
}
