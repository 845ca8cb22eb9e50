package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.experiment.sweep.Design;
import weft.output.report.HtmlReport;
import weft.output.report.Perfetto;
import weft.output.report.StoredRun;
import weft.output.text.Json;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;

/**
 * Run folders as users have stored them. They are never written again: a new format gets new ones.
 */
public class FormatOneTest {
  private static final Path STORED = Runs.ROOT.resolve("tests/src/test/resources/format-1");

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"flows-without-diagnosis", "flows", "training", "jobs"})
  void aStoredRunOpensWhole(String name) throws IOException {
    PathUtils.copyDirectory(STORED.resolve(name), folder);
    StoredRun run = StoredRun.open(folder);
    assertHolds(
        Json.tree(run.result()),
        new ObjectMapper().readTree(folder.resolve(StoredRun.RESULT).toFile()));
    assertThat(HtmlReport.write(run))
        .content()
        .contains(run.result().digest(), "Diagnosis", "Timeline");
    // That job stays within one node, so no port of a fabric sent anything.
    if (!name.equals("training")) {
      assertThat(folder.resolve(HtmlReport.FILE))
          .content()
          .contains("The fabric", "Share of the run that a port sent for");
    }
    if (name.equals("training")) {
      assertThat(Json.tree(run.result()).at("/training/steps_done").asInt()).isEqualTo(1);
    }
    assertThat(Perfetto.of(run)).contains("rank 0");
    assertThat(Design.read(folder).ratings().orElseThrow().capexUsd()).isPositive();

    Scenario scenario = ScenarioReader.read(folder.resolve(StoredRun.SCENARIO), List.of());
    assertThat(scenario.warnings()).isEmpty();
    Result again = Runs.finish(scenario, 1).result();
    assertThat(again.bytes().delivered()).isEqualTo(run.result().bytes().delivered());
    // That job's matrix products are tiny, and its stored time has them at the rate of large ones.
    assertThat(again.timeUs() / run.result().timeUs())
        .isBetween(0.95, name.equals("training") ? 1.35 : 1.05);
  }

  /** Everything that was stored has been read. */
  public static void assertHolds(JsonNode read, JsonNode stored) {
    assertThat(read).as("%s", stored).isNotNull();
    if (stored.isNumber()) {
      assertThat(read.asDouble()).isEqualTo(stored.asDouble());
    } else if (stored.isValueNode()) {
      assertThat(read).isEqualTo(stored);
    } else if (stored.isArray()) {
      IntStream.range(0, stored.size()).forEach(i -> assertHolds(read.get(i), stored.get(i)));
    } else {
      stored.properties().forEach(field -> assertHolds(read.get(field.getKey()), field.getValue()));
    }
  }
}
