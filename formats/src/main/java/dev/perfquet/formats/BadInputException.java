package dev.perfquet.formats;

/// The user's arguments or files are at fault, and perfquet is not.
public final class BadInputException extends PerfquetException {
  private static final long serialVersionUID = 1;

  public BadInputException(String message) {
    super(message);
  }
}
