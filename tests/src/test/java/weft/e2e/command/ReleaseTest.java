package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.api.Emulator;
import weft.api.Experiment;
import weft.api.RunResult;
import weft.api.ScenarioException;
import weft.e2e.support.Cli;
import weft.e2e.support.Manual;
import weft.e2e.support.Runs;

/** The archive, unpacked away from the checkout under a path with a space. */
@Order(7)
class ReleaseTest {
  @TempDir private static Path folder;
  private static Path home;

  @BeforeAll
  static void unpack() throws Exception {
    home = Files.createDirectories(folder.resolve("my tools/weft"));
    Cli.shell(
            folder,
            Map.of("RELEASE", Runs.ROOT.resolve("deploy/release").toString()),
            "tar -xzf \"$(\"$RELEASE\" .)\" -C 'my tools/weft' --strip-components=1")
        .succeeded();
  }

  @Test
  void itRunsTheMainJobOnTwoWorkersWithoutMaven() throws Exception {
    String run =
        "run examples/colossus.conf --json --set cluster.gpus=256 --set workload.size=64MiB";
    Cli released =
        Cli.shell(
            home, Map.of(), "mvn() { exit 9; }; export -f mvn; bin/weft " + run + " --workers 2");
    assertThat(released.outsideEngine()).isEqualTo(Cli.weft(folder, run).outsideEngine());
    assertThat(released.json().at("/engine/jvms").asInt()).isEqualTo(2);
    assertThat(
            Stream.of(
                "grafana",
                "LICENSE",
                "docs/getting-started/tutorial.md",
                "docs/api/weft/api/Emulator.html"))
        .allSatisfy(name -> assertThat(home.resolve(name)).exists());
  }

  @Test
  void theShellCompletesCommands() throws Exception {
    Cli completed =
        Cli.shell(
            home,
            Map.of(),
            "source <(./weft completion); COMP_WORDS=(weft rep); COMP_CWORD=1; COMP_LINE='weft"
                + " rep'; _complete_weft; echo \"${COMPREPLY[@]}\"");
    assertThat(completed.out().strip()).isEqualTo("report");
  }

  @Test
  void theExampleProjectAddsACollectiveAndACongestionControl() throws Exception {
    String printed =
        Cli.shell(
                home,
                Map.of("JDK_JAVA_OPTIONS", Cli.QUICK_START),
                String.join("\n", Manual.commands("docs/how-to/java.md")))
            .succeeded()
            .out();
    List<Integer> figures =
        Pattern.compile("(?m)^[a-z-]+: (\\d+) ")
            .matcher(printed)
            .results()
            .map(match -> Integer.valueOf(match.group(1)))
            .toList();
    assertThat(printed.lines()).containsSubsequence(Manual.opening("docs/how-to/java.md").output());
    assertThat(figures).hasSize(4);
    assertThat(figures.get(1)).as("four steps beat a ring's thirty").isLessThan(figures.get(0) / 3);
    assertThat(figures.get(3)).as("a window quiets PFC").isLessThan(figures.get(2) / 5);
    assertThat(printed).contains("recursive-doubling", "JVMs 2");
    Cli refused =
        Cli.shell(
            home,
            Map.of("WEFT_CLASSPATH", "added"),
            "./weft run examples/all-reduce.conf --set cluster.gpus=24 --set"
                + " workload.algorithm=recursive-doubling");
    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err())
        .contains("recursive-doubling needs an all-reduce on a power of two of ranks")
        .hasLineCount(1);
  }

  @Test
  void theJavaApiGivesTheCommandLinesResult() throws Exception {
    try (Emulator emulator = Emulator.start()) {
      Experiment straggler =
          Experiment.ofFile(home.resolve("examples/straggler.conf")).with("cluster.gpus", "32");
      RunResult result = emulator.run(straggler);
      assertThat(result.digest()).isEqualTo(Runs.example("straggler", "cluster.gpus=32").digest());
      assertThat(result.number("collective.time_us")).isEqualTo(result.timeUs());
      assertThat(result.diagnosis().get(0).target()).isEqualTo("gpu/17");
      result.save(folder.resolve("saved"));
      assertThat(folder.resolve("saved/result.json")).hasContent(result.json());
      assertThatThrownBy(() -> result.save(folder.resolve("saved")))
          .isInstanceOf(IOException.class);
      assertThatThrownBy(() -> result.number("flows.count"))
          .isInstanceOf(NoSuchElementException.class);
      assertThatThrownBy(() -> emulator.run(straggler.with("cluster.gpsu", "8")))
          .isInstanceOf(ScenarioException.class)
          .hasMessageContaining("did you mean");
    }
  }
}
