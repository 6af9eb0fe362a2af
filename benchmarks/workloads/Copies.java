import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/// Copies the one run of a store under older ids, far faster than they could be recorded. The
/// Parquet files are links, so their rows keep the first id.
/// Usage: Copies.java STORE RUN_ID COPIES
final class Copies {
  private static final int MOST_LINKS = 10_000;

  public static void main(String[] args) throws IOException {
    String original = args[1];
    List<Path> files;
    try (Stream<Path> all = Files.walk(Path.of(args[0]))) {
      files = all.filter(file -> file.toString().contains(original)).toList();
    }
    for (Path file : files) {
      String json = file.toString().endsWith(".json") ? Files.readString(file) : null;
      Path linked = file;
      for (int i = 0; i < Integer.parseInt(args[2]); i++) {
        String id = "20200101-000000-000-" + HexFormat.of().toHexDigits(i, 10);
        Path copy = Path.of(file.toString().replace(original, id));
        if (json != null) {
          Files.writeString(copy, signed(json.substring(json.indexOf(',') + 1).replace(original, id)));
        } else if (i % MOST_LINKS == 0) {
          linked = Files.copy(file, copy);
        } else {
          Files.createLink(copy, linked);
        }
      }
    }
  }

  private static String signed(String rest) {
    CRC32C crc = new CRC32C();
    crc.update(rest.getBytes(StandardCharsets.UTF_8));
    return "{\"crc32c\":\"" + HexFormat.of().toHexDigits((int) crc.getValue()) + "\"," + rest;
  }
}
