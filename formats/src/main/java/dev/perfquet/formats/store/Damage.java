package dev.perfquet.formats.store;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/// A file that cannot be believed.
///
/// @param table the table that lacks rows because of it, or null if any might
/// @param file its path within the store
public record Damage(@Nullable String table, String file, String reason) {
  static Damage of(@Nullable String table, String file, IOException e) {
    return new Damage(
        table,
        file,
        switch (e) {
          case NoSuchFileException _ -> "it is missing";
          case AccessDeniedException _ -> "permission to read it is denied";
          default -> String.valueOf(e.getMessage());
        });
  }
}
