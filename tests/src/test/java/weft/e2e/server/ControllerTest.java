package weft.e2e.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.e2e.support.Api;
import weft.e2e.support.Cli;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;

/** A user's script steps through a run, and reads its ports. */
class ControllerTest {
  private static final String FABRIC =
      "cluster { preset = superpod-h100, gpus = 32, radix = 8, rails = 1, tiers = 2 }, workload {"
          + " type = collective, op = all-to-all, size = 4MiB, repeat = 400 }\n";

  @TempDir private static Path folder;
  private static Cli.Started server;
  private static Api api;

  @BeforeAll
  static void start() throws IOException {
    server = Cli.start(folder, "-Xmx768m", "serve --port 0");
    api = Api.of(server);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void theExampleDrainsTheLossyLinkAndEndsAlikeTwice() throws Exception {
    List<String> outputs = new ArrayList<>();
    for (int turn = 0; turn < 2; turn++) {
      outputs.add(
          Cli.launch(
                  folder,
                  Map.of("WEFT_SERVER", api.url(), "WEFT_TOKEN", api.token()),
                  List.of(
                      Needs.program("python3"),
                      "-B",
                      Runs.ROOT.resolve("examples/controller.py").toString()))
              .await()
              .succeeded()
              .out());
    }
    assertThat(outputs.get(0))
        .isEqualTo(outputs.get(1))
        .containsPattern("completed .* digest \\w{16}");
    JsonNode runs = api.get("/api/runs").json();
    JsonNode faults =
        api.get("/api/runs/" + runs.get(runs.size() - 1).get("id").asText() + "/result")
            .json()
            .get("faults");
    assertThat(faults).hasSize(2);
    assertThat(faults.at("/1/target").asText()).isEqualTo(faults.at("/0/target").asText());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "engine.shortcuts = off",
        "engine.whole-hops = 0",
        "engine { whole-hops = 0, round-hops = 0 }"
      })
  void stepsEndOnTimeAndCountersOnlyGrow(String engine) throws Exception {
    String run =
        "/api/runs/"
            + api.post("/api/runs?paused=true", FABRIC + engine).ok().json().get("id").asText();
    assertThat(api.status(run)).isEqualTo("paused");
    long bytes = bytesOf(run);
    assertThat(bytes).isZero();
    for (int step = 1; step <= 3; step++) {
      JsonNode now = api.post(run + "/advance", "{\"by\": \"2ms\"}").ok().json();
      assertThat(now.get("status").asText()).isEqualTo("paused");
      assertThat(now.get("time_us").asDouble()).isBetween(2000.0 * step, 2000.0 * step + 2);
      api.post(run + "/faults", "type = drain, for = 1ms, target = spine/" + step).ok();
      assertThat(bytesOf(run)).isGreaterThan(bytes);
      bytes = bytesOf(run);
    }
    JsonNode page = api.get(run + "/ports?device=leaf/0&offset=1&limit=2").ok().json();
    assertThat(page.get("ports"))
        .extracting(port -> port.get("port").asInt())
        .containsExactly(1, 2);
    assertThat(page.get("next").asInt()).isEqualTo(3);
    assertThat(api.get(run + "/ports?device=leaf/99").status()).isEqualTo(400);
    assertThat(api.post(run + "/advance", "{\"by\": \"soon\"}").status()).isEqualTo(400);
    api.post(run + "/cancel", "").ok();
    api.awaitResult(run);
    assertThat(bytesOf(run)).isGreaterThanOrEqualTo(bytes);
    assertThat(api.post(run + "/advance", "{\"by\": \"1ms\"}").status()).isEqualTo(409);
  }

  private static long bytesOf(String run) throws Exception {
    return Streams.stream(api.get(run + "/ports?tier=leaf-spine").ok().json().get("ports"))
        .mapToLong(port -> port.get("bytes").asLong())
        .sum();
  }
}
