package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.bench.ContendedScenario;
import weft.e2e.support.Runs;
import weft.output.report.RunFolder;
import weft.output.report.StoredRun;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;

/** A finished run is saved, and its tables hold nothing that cannot be. */
class PossibleFiguresTest {
  private static final Set<String> SHARES = Set.of("fabric", "scale_up", "compute");
  private static final Set<String> WITHIN_THE_RUN =
      Set.of("busy_us", "stopped_us", "from_us", "to_us", "last_finish_us");

  @Tag("draws")
  @Property(tries = 12, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void aDrawnRunWithAFaultHasOnlyPossibleFigures(@ForAll long seed, @ForAll boolean byOperations)
      throws IOException {
    ContendedScenario drawn = ContendedScenario.of(seed, List.of(64));
    drawn.strike(Runs.finish(drawn.read(List.of("only-job=job1")), 1).result().timeUs());
    Path scratch = Files.createTempDirectory("weft");
    try {
      check(drawn.read(byOperations ? List.of("engine.round-hops=0") : List.of()), scratch);
    } finally {
      PathUtils.deleteDirectory(scratch);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "0"})
  void workThatAFaultTakesBackLeavesNoNegativeLoad(String roundHops, @TempDir Path scratch)
      throws IOException {
    check(
        Runs.read(
            """
            cluster { preset = colossus, gpus = 1000 }
            workload { type = collective, op = all-reduce, size = 48MiB, repeat = 40 }
            faults = [{ at = 9ms, for = 5ms, type = link-degrade, to = 0.3, target = leaf/3 }]
            """,
            List.of(),
            "engine.round-hops=" + roundHops),
        scratch);
  }

  @Test
  void aRunIsSavedThoughItsReportCannotBeMade(@TempDir Path scratch) {
    List<String> warnings = new ArrayList<>();
    Result result = Runs.runFlows("0->1 start 0 size 4096");
    new RunFolder(scratch.resolve("run"))
        .write(
            new ScenarioSource("test", "cluster.gpus = 8", List.of()),
            result,
            Map.of(
                "ports.csv", () -> IOUtils.toInputStream("not\na table", StandardCharsets.UTF_8)),
            warnings::add);
    assertThat(StoredRun.open(scratch.resolve("run")).result()).isEqualTo(result);
    assertThat(warnings).singleElement().asString().contains("is saved without its report");
  }

  private static void check(Scenario scenario, Path scratch) throws IOException {
    FinishedRun run = Runs.finish(scenario, 1);
    Result result = run.result();
    List<String> warnings = new ArrayList<>();
    new RunFolder(scratch.resolve("run")).write(run, result, warnings::add);
    assertThat(warnings).isEmpty();
    try (DirectoryStream<Path> tables = Files.newDirectoryStream(scratch.resolve("run"), "*.csv")) {
      for (Path table : tables) {
        try (CSVParser rows =
            CSVParser.parse(
                table, StandardCharsets.UTF_8, CSVFormat.DEFAULT.builder().setHeader().get())) {
          rows.forEach(
              row ->
                  row.toMap()
                      .forEach(
                          (column, cell) -> {
                            Double figure = Doubles.tryParse(cell);
                            double most =
                                SHARES.contains(column)
                                    ? 1
                                    : WITHIN_THE_RUN.contains(column)
                                        ? 1.001 * result.timeUs()
                                        : Double.MAX_VALUE;
                            if (figure != null) {
                              assertThat(figure)
                                  .as(
                                      "%s of %s, row %d, in %s",
                                      column,
                                      table.getFileName(),
                                      row.getRecordNumber(),
                                      scenario.source().text())
                                  .isBetween(0.0, most);
                            }
                          }));
        }
      }
    }
  }
}
