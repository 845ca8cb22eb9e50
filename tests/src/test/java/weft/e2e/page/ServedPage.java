package weft.e2e.page;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.OutputType;
import weft.e2e.support.Api;
import weft.e2e.support.Browser;
import weft.e2e.support.Cli;
import weft.e2e.support.Needs;

/** A server with its workers, and its page in headless Chromium, for all tests of a class. */
final class ServedPage implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
  static final String CLUSTER = "cluster { preset = superpod-h100, gpus = 32, radix = 8 }\n";
  static final String SMALL =
      CLUSTER + "workload { type = collective, op = all-reduce, size = 1MiB }\n";
  static final String ENDLESS =
      "\n"
          + "workload { type = collective, op = all-reduce, size = 4MiB, repeat = forever },"
          + " engine.pace = 7000";
  static final String EDITOR = "document.querySelector('.CodeMirror').CodeMirror";

  private final int workers;
  private final List<Cli.Started> processes = new ArrayList<>();
  private Path folder;
  private Browser page;
  private Api api;

  ServedPage(int workers) {
    this.workers = workers;
  }

  @Override
  public void beforeAll(ExtensionContext context) throws Exception {
    folder = Files.createTempDirectory("weft-page");
    page = Browser.in(folder);
    page.driver()
        .executeCdpCommand(
            "Browser.setDownloadBehavior",
            Map.of("behavior", "allow", "downloadPath", folder.toString()));
    processes.add(Cli.start(folder, "-Xmx768m", "serve --port 0 --token secret"));
    api = new Api(Api.of(processes.get(0)).url(), "Authorization", "Bearer secret");
    for (int worker = 0; worker < workers; worker++) {
      processes.add(
          Cli.start(folder, "-Xmx384m", "worker --token secret --join " + api.hostPort()));
    }
    page.driver().get(api.url() + "/#token=secret");
    page.awaitText("#workers", "Workers: " + (workers == 0 ? "none" : workers));
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (context.getExecutionException().isPresent()) {
      photograph("failed-" + context.getRequiredTestMethod().getName());
    }
    for (JsonNode run : api.get("/api/runs").json()) {
      if (!run.has("digest")) {
        api.post("/api/runs/" + run.get("id").asText() + "/cancel", "");
      }
    }
    page.driver().executeScript("document.querySelectorAll('dialog').forEach(d => d.close())");
    page.driver().manage().window().setSize(new Dimension(1600, 1000));
    assertThat(page.driver().manage().logs().get("browser").getAll())
        .allMatch(
            entry ->
                entry
                    .getMessage()
                    .matches(".*(status of 40[014]|Password field|willReadFrequently).*"));
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    if (page != null) {
      page.close();
    }
    processes.forEach(Cli.Started::close);
    FileUtils.deleteQuietly(folder.toFile());
  }

  Browser browser() {
    return page;
  }

  Api api() {
    return api;
  }

  /** Submits a scenario and shows its run. Returns the run's path. */
  String open(String scenario) throws Exception {
    return show(api.submit(scenario));
  }

  String show(String run) {
    page.driver().get(api.url() + "/#run=" + idOf(run));
    page.driver().navigate().refresh();
    page.awaitText("#run-status", "running|paused|hanging|completed|cancelled");
    return run;
  }

  static String idOf(String run) {
    return run.substring(run.lastIndexOf('/') + 1);
  }

  /** Clicks a button that starts a run. Returns the run's path. */
  String startWith(String button) throws Exception {
    int before = api.get("/api/runs").json().size();
    page.click(button);
    JsonNode runs =
        Needs.soon().until(() -> api.get("/api/runs").json(), all -> all.size() > before);
    String id = runs.get(before).get("id").asText();
    page.awaitText("#runs [aria-current=true]", "^" + id + " · ");
    return "/api/runs/" + id;
  }

  /** Opens the launcher afresh, with a scenario and its files. */
  void draft(String kind, String scenario, List<Path> files) {
    page.click("#new-run");
    page.shown(".CodeMirror");
    while (!page.all("#attached button").isEmpty()) {
      page.click("#attached button");
    }
    page.driver()
        .executeScript(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('change'))",
            page.shown("#kind"),
            kind);
    write(scenario);
    attach(files);
  }

  void attach(List<Path> files) {
    if (!files.isEmpty()) {
      page.shown("#scenario-files")
          .sendKeys(
              files.stream()
                  .map(file -> file.toAbsolutePath().normalize().toString())
                  .collect(Collectors.joining("\n")));
      Needs.soon().until(() -> page.shown("#scenario-files").getDomProperty("value").isEmpty());
    }
  }

  void write(String scenario) {
    page.driver().executeScript(EDITOR + ".setValue(arguments[0])", scenario);
  }

  String written() {
    page.shown(".CodeMirror");
    return (String) page.driver().executeScript("return " + EDITOR + ".getValue()");
  }

  Path downloaded(String name) {
    return Needs.soon().until(() -> folder.resolve(name), Files::exists);
  }

  /** Waits for one of the figures above the map. */
  void awaitFigure(String label, String pattern) {
    page.awaitText("#figures", "(?i)" + label + "\\s+" + pattern);
  }

  boolean overflows(String selector) {
    return Boolean.TRUE.equals(
        page.driver()
            .executeScript(
                "return [...document.querySelectorAll(arguments[0])].some(e => e.scrollWidth >"
                    + " e.clientWidth + 1)",
                selector));
  }

  /**
   * Nothing is cut off on a laptop or a phone. With WEFT_SCREENS set to a folder, pictures of both
   * go there.
   */
  void looksRight(String screen) {
    for (int width : List.of(1280, 390)) {
      page.driver()
          .executeCdpCommand(
              "Emulation.setDeviceMetricsOverride",
              Map.of(
                  "width",
                  width,
                  "height",
                  width > 390 ? 800 : 1500,
                  "deviceScaleFactor",
                  1,
                  "mobile",
                  false));
      try {
        photograph(screen + "-" + width);
        Needs.soon()
            .alias(screen + " at " + width)
            .until(
                () ->
                    !overflows("html, dialog[open], #reader-body, .bar, header")
                        && !partsOverlap());
      } finally {
        page.driver().executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
      }
    }
  }

  private void photograph(String name) {
    String pictures = System.getenv("WEFT_SCREENS");
    if (pictures != null) {
      // The map is drawn anew at the next poll.
      page.driver().executeAsyncScript("setTimeout(arguments[0], 900)");
      Uncheck.run(
          () ->
              Files.write(
                  Path.of(pictures, name + ".png"),
                  page.driver().getScreenshotAs(OutputType.BYTES)));
    }
  }

  private boolean partsOverlap() {
    return Boolean.TRUE.equals(
        page.driver()
            .executeScript(
                "return [...document.querySelectorAll('#reader[open] #reader-body > * + *')].some(e"
                    + " => e.getBoundingClientRect().top <"
                    + " e.previousElementSibling.getBoundingClientRect().bottom - 1)"));
  }
}
