package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.result.Trial;
import weft.catalogue.Presets;
import weft.e2e.support.Cli;
import weft.e2e.support.Manual;
import weft.e2e.support.Runs;
import weft.scenario.read.KeyReference;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.StarterScenario;
import weft.scenario.spec.Scenario;
import weft.workload.core.Finding;

@Order(4)
class ManualTest {
  private static final String SMALL_MODEL =
      "workload.model=llama3-8b cluster.gpus=32 workload.pp=4";

  /** What makes the larger examples small. */
  private static final Map<String, String> REDUCED =
      ImmutableMap.<String, String>builder()
          .put("colossus.conf", "cluster.gpus=64")
          .put("colossus-hour.conf", SMALL_MODEL + " recovery.spares=0 faults=[]")
          .put("llama3-405b.conf", SMALL_MODEL + " workload.global-batch=4")
          .put("llama3-campaign.conf", SMALL_MODEL + " workload.micro-batches=4")
          .put(
              "deepseek-v3.conf",
              "cluster.gpus=32 workload.ep=16 workload.pp=2 workload.model.layers=6"
                  + " workload.global-batch=64")
          .put("fabric-choice.conf", SMALL_MODEL)
          .put(
              "serving.conf",
              "workload.requests.count=5 workload.requests.output=3 cluster.gpus=64"
                  + " workload.prefill.gpus=32 faults=[]")
          .put(
              "serving-2023.conf",
              "cluster.preset=superpod-h100 cluster.gpus=8 workload.type=serving"
                  + " workload.model=llama3-8b workload.tp=2 workload.requests.count=1"
                  + " workload.requests.prompt=512 workload.requests.output=4")
          .put("replay.conf", "jobs.placement=packed")
          .put("live.conf", "workload.repeat=2 engine.pace=0")
          .put("permutation.conf", "cluster.gpus=128")
          .put("ecmp-collisions.conf", "cluster.gpus=128")
          .put("spine-failure.conf", "workload.repeat=3")
          .put(
              "my-machine.conf",
              "workload.type=collective workload.op=all-reduce workload.size=1MiB")
          .buildOrThrow();

  private static final Map<String, String> ENDINGS =
      Map.of(
          "colossus-hour.conf",
          Result.CANCELLED,
          "node-failure.conf",
          Result.FAILED,
          "pfc-deadlock.conf",
          Result.DEADLOCK);

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {"README.md", "docs/getting-started/tutorial.md", "docs/getting-started/labs.md"})
  void everyQuickCommandRuns(String page) throws Exception {

    assertThat(Manual.commands(page)).hasSizeGreaterThan(5);
    for (String command : Manual.commands(page)) {
      Cli done = run(command);
      assertThat(done.status()).as("%s%n%s", command, done.err()).isZero();
      assertThat(done.out() + done.err()).as(command).isNotBlank();
      // The lab on InfiniBand explains its one warning.
      if (!command.contains("flow-control=credits")) {
        assertThat(done.err()).as(command).doesNotContain("has no effect");
      }
    }
  }

  static List<String> howTos() throws IOException {
    try (Stream<Path> files = Files.list(Runs.ROOT.resolve("docs/how-to"))) {
      return files
          .map(file -> Runs.ROOT.relativize(file).toString())
          .filter(name -> name.endsWith(".md"))
          .sorted()
          .toList();
    }
  }

  /** ReleaseTest checks the page on Java, whose commands need the release archive. */
  @ParameterizedTest
  @MethodSource("howTos")
  void aHowToOpensWithAQuestionACommandAndItsOutput(String page) throws Exception {
    Manual.Opening opening = Manual.opening(page);

    assertThat(opening.output()).isNotEmpty();
    if (opening.isQuick() && !page.endsWith("java.md")) {
      assertThat(run(opening.command()).succeeded().out().lines().map(String::stripTrailing))
          .containsSubsequence(opening.output());
    }
  }

  static Stream<String> examples() throws IOException {
    try (Stream<Path> files = Files.list(Runs.ROOT.resolve("examples"))) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> file.getFileName().toString())
          .sorted()
          .toList()
          .stream();
    }
  }

  static Stream<String> scenarios() throws IOException {
    return examples().filter(name -> name.endsWith(".conf"));
  }

  @ParameterizedTest
  @MethodSource("scenarios")
  void everyExampleRunsAndItsFirstAdviceHelps(String name) {
    Result result =
        Runs.example(name.replace(".conf", ""), REDUCED.getOrDefault(name, "seed=1").split(" "));
    assertThat(result.status()).isEqualTo(ENDINGS.getOrDefault(name, Result.COMPLETED));
    assertThat(result.bytes().delivered()).isPositive();
    Optional<List<String>> advice =
        Stream.ofNullable(result.diagnosis())
            .flatMap(List::stream)
            .map(Finding::settings)
            .filter(Objects::nonNull)
            .findFirst();
    if (advice.isPresent() && !result.status().equals(Result.CANCELLED)) {
      Trial trial =
          result
              .withTrials(
                  settings ->
                      settings.equals(advice.get())
                          ? Runs.example(
                              name.replace(".conf", ""),
                              Stream.concat(
                                      Stream.of(REDUCED.getOrDefault(name, "seed=1").split(" ")),
                                      settings.stream())
                                  .toArray(String[]::new))
                          : result)
              .tried()
              .get(0);
      assertThat(trial.status()).as(trial.describe()).isEqualTo(Result.COMPLETED);
      assertThat(Objects.requireNonNullElse(trial.gain(), 1.0)).as(trial.describe()).isPositive();
    }
  }

  @Test
  void everyExampleScriptRuns() throws Exception {
    Map<String, String> reduced =
        Map.of(
            "nvl72-spares",
            "--set workload.size=64KiB",
            "nvlink-generations",
            "--set workload.size=4KiB",
            "ocs-vs-infiniband",
            "--gpus 128 --set network.chunk=16MiB",
            "ring-vs-tree",
            "plot.svg 16",
            "scale-up",
            "--gpus 16 --set workload.size=1MiB",
            "transports",
            "--set cluster.gpus=16 --set workload.size=64KiB",
            "two-sites",
            "--set cluster.gpus=16 --set workload.size=1MiB");
    // Those in Python need a server, so its tests run them.
    assertThat(examples().filter(name -> !name.matches(".*\\.(conf|py)")))
        .containsExactlyInAnyOrderElementsOf(reduced.keySet());
    for (Map.Entry<String, String> script : reduced.entrySet()) {
      String line = "examples/" + script.getKey() + " " + script.getValue();
      // That script acts on the exit status of its command.
      Cli done =
          script.getKey().equals("nvl72-spares")
              ? Cli.shell(folder, Map.of("ROOT", Runs.ROOT.toString()), "\"$ROOT\"/" + line)
              : Cli.inShell(folder, line);
      assertThat(done.succeeded().out().lines()).as(script.getKey()).hasSizeGreaterThan(4);
    }
  }

  @Test
  void everyPresetsFirstScenarioRunsWithItsHintsInForce() {
    for (String preset : Presets.NAMES) {
      String text = StarterScenario.scenario(preset);
      Scenario hinted =
          Runs.read(
              text.replaceAll("(?m)^  # |^# (?=faults)", ""), List.of(), "workload.size=64KiB");
      assertThat(hinted.warnings()).as(preset).isEmpty();
      assertThat(ScenarioEdits.withoutFaults(hinted).source())
          .isEqualTo(
              ScenarioEdits.withoutFaults(Runs.read(text, List.of(), "workload.size=64KiB"))
                  .source());
      assertThat(Runs.finish(hinted, 1).result().status()).as(preset).isEqualTo(Result.COMPLETED);
    }
  }

  @Test
  void theReferenceOfKeysIsWhatTheSchemaGives() {
    assertThat(Runs.ROOT.resolve("docs/reference/keys.md"))
        .as("./weft keys > docs/reference/keys.md")
        .hasContent(KeyReference.page());
  }

  @Test
  void everyLinkLeadsToAPageAndItsHeading() throws IOException {
    try (Stream<Path> docs = Files.walk(Runs.ROOT.resolve("docs"))) {
      for (Path page :
          Stream.concat(
                  docs.filter(file -> file.toString().endsWith(".md")),
                  Stream.of(Runs.ROOT.resolve("README.md")))
              .toList()) {
        for (MatchResult link :
            Pattern.compile("]\\((?!http)([^)#]*)#?([^)]*)\\)")
                .matcher(Files.readString(page))
                .results()
                .toList()) {
          Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
          assertThat(target).as("%s in %s", link.group(), page).exists();
          if (!link.group(2).isEmpty()) {
            assertThat(
                    Files.readAllLines(target).stream()
                        .filter(line -> line.startsWith("#"))
                        .map(
                            line ->
                                line.replaceAll("^#+ |[^\\w -]", "")
                                    .replace(' ', '-')
                                    .toLowerCase(Locale.ROOT)))
                .as("%s in %s", link.group(), page)
                .contains(link.group(2));
          }
        }
      }
    }
  }

  /** A command with workers needs a process of its own. */
  private Cli run(String command) throws IOException, InterruptedException {
    return command.contains("--workers")
        ? Cli.process(folder, command.substring("./weft ".length()))
        : Cli.inShell(folder, command);
  }
}
