package dev.perfquet.formats.store;

/// The labels that perfquet itself gives to runs.
public final class Labels {
  public static final String COMMIT = "commit";
  public static final String BRANCH = "branch";
  public static final String JOB = "job";
  public static final String BUILD = "build";

  /// What the runs of one `bench` share.
  public static final String BENCH = "bench";

  /// In a `bench`, `old` or `new`, followed by [#PROFILE] for the recording that is not timed.
  public static final String SIDE = "side";

  public static final String PROFILE = "-profile";

  /// The name of a `bench`'s runs when it is given none.
  public static final String BENCH_NAME = "bench";

  private Labels() {}
}
