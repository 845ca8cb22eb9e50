package weft.e2e.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import weft.e2e.support.Api;
import weft.e2e.support.Cli;
import weft.e2e.support.Needs;

/** The live page in headless Chromium. */
class PageTest {
  @TempDir private Path folder;
  private ChromeDriver browser;

  @BeforeEach
  void open() {
    browser = Needs.browser(folder);
  }

  @AfterEach
  void close() {
    if (browser != null) {
      browser.quit();
    }
  }

  @Test
  void clickingALinkBreaksItAndTheChartsRespond() throws Exception {
    try (Cli.Started server = Cli.start(folder, "-Xmx512m", "serve --port 0 --token secret")) {
      Api api = new Api(Api.of(server).url(), "Authorization", "Bearer secret");
      browser.get(api.url());
      shown("#token").sendKeys("secret\n");
      awaitText("#workers", "Workers: none");
      shown("#new-run").click();
      // Without a way round the dead link, the job stands still until it is repaired.
      shown("#scenario-text").sendKeys("\nrecovery { nic-bypass = off, retries = 1000 }");
      shown("#start").click();
      awaitText("#chart-throughput .key", "delivered [1-9].* TB/s");

      // The first leaf is at the map's left edge, half way down.
      WebElement canvas = shown("#canvas");
      new Actions(browser)
          .moveToElement(canvas, -canvas.getSize().width * 15 / 32, 0)
          .click()
          .perform();
      awaitText("#trail", "Cluster\\s*pod/0\\s*leaf/0");
      shown("[aria-label='leaf/0:gpu/0']").click();
      awaitText("#inspector h3", "gpu/0:leaf/0");
      shown("#inspector .danger").click();
      awaitText("#chart-throughput .key", "delivered 0");
      assertThat(shown("[aria-label='leaf/0:gpu/0']").getDomAttribute("data-state")).isEqualTo("2");
      assertThat(api.get("/api/runs/1/scenario").text())
          .contains("link-down, target = \"gpu/0:leaf/0\"");

      shown("#timeline .repair").click();
      awaitText("#chart-throughput .key", "delivered [1-9].* TB/s");
      awaitText("#timeline li", "(?s).*Repaired: link-down on gpu/0:leaf/0");
      shown("#cancel").click();
      awaitText("#run-status", "cancelled");

      String markup = "<img src=x onerror=alert(1)>";
      api.post(
              "/api/runs?name=" + URLEncoder.encode(markup, StandardCharsets.UTF_8),
              ServerTest.SMALL)
          .ok();
      awaitText("#runs .cut", "2 . " + Pattern.quote(markup));
      assertThat(browser.manage().logs().get("browser").getAll())
          .allMatch(entry -> entry.getMessage().matches(".*(401|Password field).*"));
    }
  }

  private WebElement shown(String selector) {
    return Needs.soon()
        .alias(selector)
        .ignoreExceptions()
        .until(() -> browser.findElement(By.cssSelector(selector)), WebElement::isDisplayed);
  }

  private void awaitText(String selector, String pattern) {
    Needs.soon()
        .alias(selector)
        .ignoreExceptions()
        .until(() -> shown(selector).getText(), text -> text.matches(pattern));
  }
}
