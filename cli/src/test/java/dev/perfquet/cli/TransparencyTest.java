package dev.perfquet.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.perfquet.formats.store.Store;
import dev.perfquet.formats.table.Runs;
import dev.perfquet.formats.table.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/// The command cannot tell that it is recorded, and the store does not tell on the command.
class TransparencyTest extends EndToEnd {
  @BeforeEach
  void needRecording() {
    need("recording");
  }

  @Test
  void descriptorsLimitsSignalsAndEnvironmentAreAsWithoutPerfquet() {
    cli.compile("work.c");
    String setUp =
        "ulimit -Sn 333; umask 027; trap '' USR1 HUP; exec 7</dev/null 10>/dev/null 0<&-; "
            + "exec env --block-signal=USR2 LC_ALL=POSIX JAVA_TOOL_OPTIONS=-XX:+NoSuchFlag _JAVA_OPTIONS=-Xmx1k home=mine odd.name=$'a\\nb' PS1=x ";
    String alone = cli.shell(setUp + "./work state 0").ok().out();
    assertThat(alone).contains("333", "odd.name=a", "0000000000000800");
    Cli.Result recorded = cli.shell(setUp + "$PQ record --quiet -- ./work state 0").ok();
    assertThat(recorded.out()).isEqualTo(alone);
    assertThat(recorded.err()).isEmpty();
  }

  @Test
  void argumentsAndStandardStreamsPassThroughUntouched() {
    assertThat(
            cli.shell(
                    "echo in | $PQ record -q sh -c 'cat; printf \"%s|\" \"$@\" | od -An -c' - $'\\xff' '' @file -g -- | tr -d ' \\n'")
                .ok()
                .out())
        .isEqualTo("in377||@file|-g|--|");
  }

  @Test
  void trueIsSmall() {
    cli.run("record", "true").ok();
    assertThat(cli.info().number(Runs.MAX_RSS_BYTES)).isBetween(100_000L, 5_000_000L);
  }

  @Test
  void theExitStatusIsTheCommandsOrTellsWhyItDidNotRun() {
    assertThat(cli.run("record", "sh", "-c", "exit 3").status()).isEqualTo(3);
    assertThat(cli.run("record", "sh", "-c", "kill -SEGV $$").status()).isEqualTo(139);
    assertThat(cli.info().number(Runs.EXIT_CODE)).isEqualTo(139);
    assertThat(cli.run("record", "no-such-program").status()).isEqualTo(127);
    assertThat(cli.run("record", "/etc/passwd").status()).isEqualTo(126);
    assertThat(cli.run("record", "--no-such-option", "true").status()).isEqualTo(125);
    assertThat(Store.open(cli.store).runIds()).hasSize(2);
    assertThat(cli.store.resolve("_work")).isEmptyDirectory();
  }

  @Test
  void aCommandThatOutlastsTheDurationRunsToItsEnd() {
    assertThat(cli.run("record", "--duration", "100ms", "sh", "-c", "sleep 1; exit 7").status())
        .isEqualTo(7);
    assertThat(cli.report().get("metrics").get("wall_ns").isNull()).isTrue();
  }

  @Test
  void theStoreIsPrivateAndHoldsNoArgumentsOrEnvironment() throws IOException {
    cli.environment.put("TOKEN", "hunter2-variable");
    cli.run("record", "--repeat", "2", "echo", "hunter2-argument").ok();
    String digest = cli.info().text(Runs.ARGS_DIGEST);
    assertThat(Files.getPosixFilePermissions(cli.store))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    assertThat(Tables.ALL.stream().map(cli::rows).toList().toString())
        .contains("echo")
        .doesNotContain("hunter2");
    assertThat(cli.shell("grep -r hunter2 perfquet-data").status()).isEqualTo(1);
    cli.run("record", "echo", "other").ok();
    assertThat(cli.info().text(Runs.ARGS_DIGEST)).hasSize(4).isNotEqualTo(digest);
    assertThat(Store.open(cli.store).runIds()).hasSize(3);
  }
}
