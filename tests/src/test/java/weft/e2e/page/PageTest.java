package weft.e2e.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;
import weft.e2e.support.Api;
import weft.e2e.support.Browser;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;

/** The live page in headless Chromium, on a server with two workers. */
@Order(5)
class PageTest {
  private static final String ENDLESS = ServedPage.ENDLESS;
  private static final String EDITOR = ServedPage.EDITOR;

  @RegisterExtension static final ServedPage SERVED = new ServedPage(2);

  @TempDir private Path folder;
  private final Browser page = SERVED.browser();
  private final Api api = SERVED.api();

  @Test
  void theTokenLeavesTheAddressAndIsAskedForWhenItIsMissing() {
    assertThat(page.driver().getCurrentUrl()).doesNotContain("secret");
    page.driver().executeScript("sessionStorage.clear(); location.reload()");
    page.type("#token", "wrong\n");
    page.awaitText("#login-error", "token");
    SERVED.looksRight("token");
    page.type("#token", "secret\n");
    page.awaitText("#workers", "Workers: 2");
  }

  @Test
  void clickingALinkBreaksItOnTwoWorkersAndTheChartsRespond() throws Exception {
    String run =
        SERVED.open(
            "cluster { preset = superpod-h100, gpus = 32, radix = 8 }, recovery { nic-bypass = off,"
                + " timeout = 300us, retries = 1000 }, engine.shortcuts = off"
                + ENDLESS);
    page.awaitText("#run-facts", "on 2 JVMs");
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    page.awaitText("#inspector", "from → to.*queue.*busy");
    page.type("#find", "leaf/0\n");
    page.click("[aria-label='leaf/0:gpu/0']");
    page.awaitText("#inspector h3", "gpu/0:leaf/0");
    page.clickTwice("#inspector .danger");
    page.awaitText("#chart-throughput .key", "delivered 0");
    assertThat(page.shown("[aria-label='leaf/0:gpu/0']").getDomAttribute("data-state"))
        .isEqualTo("2");
    assertThat(api.get(run + "/faults").json()).hasSize(1);
    SERVED.looksRight("link");
    page.click("#timeline .repair");
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    page.awaitText("#timeline li", "Repaired: link-down on gpu/0:leaf/0");
    page.click("#cancel");
    assertThat(page.shown("#run-status").getText()).startsWith("cancel");
    page.awaitText("#run-status", "cancelled");
  }

  @Test
  void aHangIsShownAndCanBeSkipped() throws Exception {
    SERVED.open(Files.readString(Runs.ROOT.resolve("examples/live.conf")));
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    page.type("#find", "node/5\n");
    page.click("[data-type=node-down]");
    page.awaitText("#hang", "has hung since .* on .*node/5.*At about");
    page.awaitText("#run-status", "hanging");
    SERVED.looksRight("hang");
    page.click("#hang button");
    page.awaitText("#run-status", "failed");
  }

  @Test
  void faultsTakeTheirValuesAndThePlaceIsKept() throws Exception {
    String run = SERVED.open("cluster { preset = superpod-h100, gpus = 32, radix = 8 }" + ENDLESS);
    page.awaitText("#pace :checked", "143");
    page.type("#find", "leaf/3/1\n");
    page.awaitText("#inspector h3", "leaf/3");
    page.type("#find", "leaf/3/99\n");
    page.awaitText("#toast", "leaf/3 has no link at port 99");
    page.type("#find", "leaf/0:spine/0\n");
    page.awaitText("#trail", "leaf/0.*spine/0");
    page.type("#fault-to", "7");
    page.click("[data-type=link-degrade]");
    page.awaitText("#inspector .harm", "at 7(.0)?% of its speed");
    page.click("[data-type=link-flap]");
    Needs.soon().until(() -> api.get(run + "/faults").json().size() == 2);
    assertThat(api.get(run + "/faults").json().at("/1/end_us").asDouble()).isGreaterThan(1e8);
    page.driver().navigate().refresh();
    page.awaitText("#inspector h3", "leaf/0:spine/0");
    page.type("#find", "node/1\n");
    page.awaitText("#inspector h3", "node/1");
    page.driver().navigate().back();
    page.awaitText("#inspector h3", "leaf/0:spine/0");
    page.driver().manage().window().setSize(new Dimension(1100, 800));
    assertThat(SERVED.overflows(".bar")).isFalse();
    page.driver().get(api.url() + "/#run=999");
    page.awaitText("#welcome-title", "(?i)There is no run 999");
  }

  @ParameterizedTest
  @CsvSource({"tpu-v4, 128, cube/0", "gb200-nvl72, 144, rack/1"})
  void aCubeOrARackOpensAndBreaks(String preset, int gpus, String part) throws Exception {
    String run =
        SERVED.open(
            "cluster { preset = "
                + preset
                + ", gpus = "
                + gpus
                + " }"
                + ENDLESS
                + "\nworkload.size = 64KiB");
    page.type("#find", part + "\n");
    page.awaitText("#inspector h3", part);
    SERVED.looksRight(preset + "-part");
    assertThat(page.all("#wiring *").size()).isLessThan(300);
    page.click("[data-type=node-down]");
    Needs.soon().until(() -> api.get(run + "/faults").text().contains(part));
  }

  @Test
  void aStudyIsLaunchedRepeatedAndCompared() throws Exception {
    Path flows =
        Files.writeString(
            folder.resolve("mine.csv"), "src,dst,bytes,start_us\n0,9,9000000,0\n1,9,9000000,0\n");
    page.click("#new-run");
    page.shown(".CodeMirror");
    assertThat(page.shown("#example").getText()).doesNotContain("my-machine", "serving-2023");
    SERVED.write(
        "cluster { preset = fat-tree, gpus = 16 }\nworkload { type = flows, file = mine.csv }");
    page.awaitText("#launch-error", ":2: .*mine.csv");
    page.shown(".wrong-line");
    page.shown("#example").sendKeys("all-reduce");
    page.click("#undo-example");
    page.awaitText(".CodeMirror", "mine.csv");
    page.shown("#scenario-files").sendKeys(flows.toString());
    page.click("#attached button");
    assertThat(page.all("#attached button")).isEmpty();
    page.shown("#scenario-files").sendKeys(flows.toString());
    page.shown("#attached button");
    Files.writeString(flows, "changed on disk");
    int before = api.get("/api/runs").json().size();
    page.clickTwice("#start");
    page.awaitText("#runs li", (before + 1) + " · .*flows.*completed.*16 GPUs");
    page.click("#run-again");
    page.shown("#attached button");
    page.driver().executeScript(EDITOR + ".focus(); " + EDITOR + ".execCommand('goDocEnd')");
    new Actions(page.driver()).sendKeys("\ncluster.link-sp").perform();
    page.awaitText(".CodeMirror-hints", "link-speed");
    new Actions(page.driver()).sendKeys(Keys.ENTER, "10Gbps").perform();
    page.click("#start");
    page.awaitText("#runs li", (before + 2) + " · .*completed");
    assertThat(api.get("/api/runs").json()).hasSize(before + 2);
    page.click("[aria-label='Compare run " + (before + 1) + "']");
    page.click("[aria-label='Compare run " + (before + 2) + "']");
    page.click("#compare");
    page.awaitText("#differences", "cluster.link-speed.*400Gbps.*10Gbps");
    page.awaitText("#comparison", "Flow p99");
    page.shown(".overlays canvas");
  }

  @Test
  void aPastRunHasItsWarningsDiagnosisAndReport() throws Exception {
    String run =
        SERVED.open(
            "cluster { preset = superpod-h100, gpus = 8 }, workload { type = training, model ="
                + " llama3-70b, sequence = 1024, tp = 8, micro-batches = 1 }, faults = [{ at = 1ms,"
                + " type = gpu-slow, to = 0.5, target = gpu/3 }]");
    page.awaitText("#run-status", "completed");
    page.awaitText("#notices", "GB on a GPU");
    SERVED.awaitFigure("Goodput", "5\\d%");
    page.shown("#scrub").sendKeys(Keys.HOME);
    page.awaitText("#scrub-time", "\\d");
    page.click("#show-result");
    page.awaitText("#diagnosis", "gpu/3");
    page.awaitText("#fault-costs", "gpu-slow");
    page.awaitText("#downloads", "Save scenario.*Save report.*Save folder");
    page.shown("#path rect");
    SERVED.looksRight("result");
    page.driver()
        .get(
            Files.writeString(folder.resolve("report.html"), api.get(run + "/report").ok().text())
                .toUri()
                .toString());
    page.driver().manage().window().setSize(new Dimension(390, 800));
    page.awaitText("body", "llama3-70b.*superpod-h100|superpod-h100.*llama3-70b");
    page.awaitText("body", "GB on a GPU");
    assertThat(SERVED.overflows("html, .figure, table")).isFalse();
    SERVED.looksRight("report");
    page.driver().get(api.url());
  }

  @Test
  void aNameStaysText() throws Exception {
    String markup = "<img src=x onerror=alert(1)>";
    api.post(
            "/api/runs?name=" + URLEncoder.encode(markup, StandardCharsets.UTF_8), ServedPage.SMALL)
        .ok();
    page.awaitText("#runs .cut", Pattern.quote(markup));
    assertThat(page.all("#runs img")).isEmpty();
  }
}
