package dev.perfquet.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.perfquet.analyzer.retention.Retention;
import dev.perfquet.formats.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalModeTest {
  @TempDir Path folder;

  @BeforeAll
  static void stayOnLoopback() {
    Map.of(
            "spark.master",
            "local[2]",
            "spark.ui.enabled",
            "false",
            "spark.driver.host",
            "127.0.0.1",
            "spark.driver.bindAddress",
            "127.0.0.1",
            "spark.log.level",
            "ERROR",
            FarFileSystem.SETTING,
            FarFileSystem.class.getName())
        .forEach(System::setProperty);
  }

  private JsonNode report(String store) throws IOException {
    Path out = folder.resolve("report.json");
    assertThat(FleetJob.run(store, "--format", "json", "-o", out.toString())).isZero();
    return new ObjectMapper().readTree(out.toFile());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "far://"})
  void savesWhatTheLocalAnalyzerFindsSurvivesDamageAndSkipsWhatIsDone(String scheme)
      throws IOException {
    PlantedFleet fleet = PlantedFleet.of(folder.resolve("a store"), 26);
    List<String> ids = List.copyOf(fleet.expected().keySet());
    Files.writeString(fleet.file("regions", ids.get(0)), "spoilt");
    Files.writeString(fleet.root().resolve("_manifests/" + ids.get(1) + ".json"), "spoilt");
    fleet.expected().keySet().removeAll(ids.subList(0, 2));

    JsonNode first = report(scheme + fleet.root());
    assertThat(first.get("runs"))
        .hasToString("{\"analysed\":24,\"already_analysed\":0,\"damaged\":2,\"failed\":0}");
    assertThat(fleet.saved()).isEqualTo(fleet.expected());
    assertThat(first.get("differences").findValuesAsText("host")).containsExactly("h3");
    assertThat(
            first
                .get("worst")
                .valueStream()
                .filter(each -> each.get("check").asText().equals("counter-dead"))
                .map(each -> each.get("name").asText()))
        .containsExactly("h5", "job");

    // One writer died just after its commit, and the rest have been pruned since.
    new Retention(null, 0L).apply(Store.open(fleet.root()));
    Files.move(
        fleet.file("findings", ids.get(2)),
        fleet.root().resolve("_work/" + ids.get(2) + ".findings.staged"));
    JsonNode second = report(scheme + fleet.root());
    assertThat(second.get("runs").get("already_analysed").asInt()).isEqualTo(24);
    assertThat(second.get("worst")).isEqualTo(first.get("worst"));
    assertThat(fleet.root().resolve("_work")).isEmptyDirectory();
    assertThat(Store.open(fleet.root()).verify().damage())
        .allMatch(
            damage -> damage.file().contains(ids.get(0)) || damage.file().contains(ids.get(1)));
  }

  @Test
  void aFolderThatIsNoStoreIsRefused() {
    assertThat(FleetJob.run(folder.toString())).isEqualTo(2);
  }
}
