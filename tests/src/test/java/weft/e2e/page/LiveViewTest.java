package weft.e2e.page;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;
import weft.e2e.support.Api;
import weft.e2e.support.Browser;
import weft.e2e.support.Needs;

/** What the page shows of a run that is under way. */
@Order(3)
class LiveViewTest {
  private static final String ENDLESS = ServedPage.CLUSTER + ServedPage.ENDLESS;
  private static final String TRAINING =
      ServedPage.CLUSTER
          + "workload { type = training, model = llama3-8b, sequence = 1024, tp = 8, micro-batches"
          + " = 4, steps = forever }\n";

  @RegisterExtension static final ServedPage SERVED = new ServedPage(0);

  private final Browser page = SERVED.browser();
  private final Api api = SERVED.api();

  @Test
  void anOutageOfServingShowsAndSoDoItsReplicas() throws Exception {
    SERVED.open(
        "cluster { preset = superpod-h100, gpus = 16 }, engine.pace = 1\n"
            + "workload { type = serving, model = llama3-8b, tp = 8, prefill.gpus = 8, load-time ="
            + " 1s, requests { count = 20000, rate = 50, prompt = 500, output = 30 }, slo { ttft ="
            + " 500ms, token = 50ms } }");
    SERVED.awaitFigure("Within SLO", "100%");
    Needs.soon()
        .until(
            () ->
                (Boolean)
                    page.driver()
                        .executeScript(
                            "const tile = [...document.querySelectorAll('#figures .panel')].find(e"
                                + " => e.textContent.startsWith('Tokens/s')); return"
                                + " document.querySelector('#chart-tokens .key').textContent ==="
                                + " 'finished ' + tile.lastChild.textContent"));
    page.type("#find", "node/1\n");
    page.click("[data-type=node-down]");
    SERVED.awaitFigure("Within SLO", "0%");
    SERVED.awaitFigure("Token", "–");
    SERVED.awaitFigure("(Overdue|Failed)", "[1-9]");
    page.awaitText("#timeline", "decode replica from rank 8 is lost");
    SERVED.looksRight("serving-outage");
    page.click("#timeline .repair");
    page.awaitText("#timeline", "rank 8 is back.*rank 8 loads");
    SERVED.awaitFigure("Within SLO", "100%");
  }

  @Test
  void aHealthyJobsGoodputIsSteadyOnThePageAndInTheMetric() throws Exception {
    String run = SERVED.open(TRAINING + "engine.pace = 2");
    SERVED.awaitFigure("Goodput", "\\d");
    List<JsonNode> frames =
        Needs.soon()
            .until(
                () -> api.get(run + "/live").json().findValues("goodput"), all -> all.size() > 8);
    assertThat(frames).allSatisfy(goodput -> assertThat(goodput.asDouble()).isGreaterThan(0.97));
    SERVED.awaitFigure("Goodput", "(9[7-9]|100)");
    assertThat(
            api.get("/metrics").text().lines().filter(line -> line.matches("weft_\\w*goodput.*")))
        .isNotEmpty()
        .allSatisfy(
            line ->
                assertThat(Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .isGreaterThan(0.97));
  }

  @Test
  void anEndlessRunHasNoProgressAndFasterPacesAndItsRestartIsInTheTimeline() throws Exception {
    SERVED.open(
        TRAINING
            + "engine { whole-hops = 0, round-hops = 0 }, recovery { policy = shrink, watchdog ="
            + " 5s, restart = 1min }");
    page.awaitText("#pace :checked", "^1(.0+)? s a second");
    assertThat(page.shown("#pace").getText())
        .doesNotContain("flat out")
        .containsPattern("10(.0+)? s a second");
    assertThat(page.all("#run-progress").get(0).isDisplayed()).isFalse();
    page.type("#find", "node/3\n");
    page.click("[data-type=node-down]");
    page.awaitText("#hang", "the job will start again");
    page.click("#hang button");
    page.awaitText("#timeline li.restart", "Restart 1 of the job");
  }

  @Test
  void aJobThatOutlastsTheRepairOfItsNvSwitchSaysWhy() throws Exception {
    String run =
        SERVED.open(
            "cluster { preset = gb200-nvl72, gpus = 144 }"
                + ServedPage.ENDLESS
                + "\n"
                + "workload.algorithm = nvls-tree, recovery.detection = 100us, engine.pace ="
                + " 2000");
    page.awaitText("#hint", "rack");
    SERVED.looksRight("nvl72");
    page.type("#find", "rack/1\n");
    page.awaitText("#trail", "rack/1");
    page.type("#find", "nvswitch/0\n");
    page.click("[data-type=switch-down]");
    page.awaitText("#hang", "switch-down on nvswitch/0");
    api.awaitTime(run, api.get(run + "/faults").json().at("/0/at_us").asDouble() + 3300);
    page.click("#timeline .repair");
    page.awaitText("#hang", "repaired.*(twice as long|out of retries)");
    SERVED.looksRight("hang-after-repair");
  }

  @ParameterizedTest
  @CsvSource({
    "leaf/0:spine/0, link-flap",
    "leaf/0:spine/0, link-errors",
    "gpu/3, pause-storm",
    "node/1, cooling-down",
    "spine/1, drain"
  })
  void aButtonInjectsItsFault(String target, String type) throws Exception {
    String run = SERVED.open(ENDLESS);
    page.type("#find", target + "\n");
    page.awaitText("#inspector h3", target);
    page.click("[data-type=" + type + "]");
    page.awaitText("#timeline", type + " on " + target);
    assertThat(api.get(run + "/faults").json().findValuesAsText("type")).containsExactly(type);
  }

  @ParameterizedTest
  @CsvSource({"Pauses, pfc, 3", "Drops, none, 4"})
  void theMapShowsPausesAndDrops(String figure, String flowControl, int button) throws Exception {
    SERVED.open(
        "cluster { preset = fat-tree, gpus = 16 }, workload { type = flows, pattern = incast, size"
            + " = 5MB }, network { routing = ecmp, chunk = 4KiB, congestion-control = none,"
            + " flow-control = "
            + flowControl
            + " }");
    page.awaitText("#run-status", "completed");
    page.click("#figure-choice button:nth-child(" + button + ")");
    page.awaitText("#figure-choice [aria-pressed=true]", figure);
    page.awaitText("#ramp-top", "^[1-9][^%]*$");
    page.type("#find", "leaf/0\n");
    page.shown("#wiring .link");
    SERVED.looksRight("map-of-" + flowControl);
  }

  @Test
  void placesAndValuesAreTakenAsPeopleGiveThem() throws Exception {
    SERVED.open("cluster { preset = superpod-h100, gpus = 128, radix = 8 }" + ServedPage.ENDLESS);
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    SERVED.looksRight("cluster");
    page.type("#find", "pod/1\n");
    page.awaitText("#trail", "pod/1");
    page.awaitText("#inspector", "from → to");
    SERVED.looksRight("pod");
    page.click("#inspector button.hot");
    page.awaitText("#trail", "pod/1.*:");
    page.type("#find", "node/0:leaf/3\n");
    page.awaitText("#inspector h3", "gpu/3:leaf/3");
    page.type("#fault-to", "150" + Keys.ESCAPE);
    page.click("[data-type=link-degrade]");
    page.awaitText("#toast", "\"150\" is not a number from 0.1 to 100%");
    page.awaitText("#inspector h3", "gpu/3:leaf/3");
  }

  @Test
  void aTorusFillsTheMapWhichANoticeLeavesAloneAndADeadOcsIsRed() throws Exception {
    SERVED.open(
        "cluster { preset = tpu-v4, gpus = 128 }"
            + ServedPage.ENDLESS
            + "\nworkload.size = 64KiB, recovery { detection = 10us, timeout = 20us }");
    page.awaitText("#hint", "chip");
    Dimension before = page.shown("#stage").getSize();
    String red =
        "const c = document.getElementById('canvas'), p = c.getContext('2d').getImageData(0, 0,"
            + " c.width, c.height).data; let red = 0, right = 0, low = 0; for (let i = 0; i <"
            + " p.length; i += 4) { if (p[i] > 200 && p[i + 1] < 110) red++; if (p[i + 3] > 0) {"
            + " right = Math.max(right, i / 4 % c.width); low = i / 4 / c.width; } }";
    assertThat(
            ((Number)
                    page.driver()
                        .executeScript(red + " return Math.min(right / c.width, low / c.height)"))
                .doubleValue())
        .isGreaterThan(0.75);
    page.type("#find", "ocs/0\n");
    page.click("[data-type=switch-down]");
    page.type("#find", "gpu/5\n");
    page.click("[data-type=gpu-down]");
    page.shown("#hang");
    page.click("#trail button");
    page.awaitText("#hint", "chip");
    Needs.soon()
        .until(() -> ((Number) page.driver().executeScript(red + " return red")).intValue() > 400);
    assertThat(page.shown("#stage").getSize()).isEqualTo(before);
    SERVED.looksRight("torus");
  }

  @Test
  void theKeyboardAloneStartsARunAndBreaksALink() throws Exception {
    SERVED.open(ServedPage.SMALL);
    pressOn("#new-run", Keys.ENTER);
    page.shown(".CodeMirror");
    SERVED.write(ENDLESS);
    pressOn("#start", Keys.ENTER);
    page.awaitText("#run-status", "running");
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    pressOn("#canvas", Keys.ARROW_RIGHT, Keys.ARROW_DOWN);
    page.awaitText("#tip", "/");
    new Actions(page.driver()).sendKeys(Keys.ENTER).perform();
    pressOn("#wiring .link", Keys.ENTER);
    page.awaitText("#inspector h3", ":");
    pressOn("[data-type=link-down]", Keys.ENTER);
    page.awaitText("#timeline", "link-down");
    pressOn("#timeline .repair", Keys.ENTER);
    page.awaitText("#timeline", "Repaired");
  }

  /** Goes to an element with the tab key, and presses further keys there. */
  private void pressOn(String selector, CharSequence... keys) {
    Needs.soon()
        .alias(selector)
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              new Actions(page.driver()).sendKeys(Keys.TAB).perform();
              return (Boolean)
                  page.driver()
                      .executeScript(
                          "return document.activeElement.matches(arguments[0])", selector);
            });
    new Actions(page.driver()).sendKeys(keys).perform();
  }
}
