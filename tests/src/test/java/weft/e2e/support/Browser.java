package weft.e2e.support;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** Headless Chromium, for a page that redraws all the time. */
public record Browser(ChromeDriver driver) implements AutoCloseable {
  public static Browser in(Path folder) {
    return new Browser(Needs.browser(folder));
  }

  public WebElement shown(String selector) {
    return Needs.soon()
        .alias(selector)
        .ignoreExceptions()
        .until(() -> driver.findElement(By.cssSelector(selector)), WebElement::isDisplayed);
  }

  public List<WebElement> all(String selector) {
    return driver.findElements(By.cssSelector(selector));
  }

  public void click(String selector) {
    Needs.soon()
        .alias(selector)
        .ignoreExceptions()
        .until(
            () -> {
              WebElement element = shown(selector);
              boolean enabled = element.isEnabled();
              element.click();
              return enabled;
            });
  }

  /** Two clicks with no time for an answer between them. */
  public void clickTwice(String selector) {
    driver.executeScript("arguments[0].click(); arguments[0].click()", shown(selector));
  }

  public void type(String selector, String text) {
    shown(selector).clear();
    shown(selector).sendKeys(text);
  }

  /** Waits until the text of an element has a match of a pattern. */
  public void awaitText(String selector, String pattern) {
    Needs.soon()
        .alias(selector)
        .ignoreExceptions()
        .until(
            () -> shown(selector).getText(),
            text -> Pattern.compile(pattern, Pattern.DOTALL).matcher(text).find());
  }

  @Override
  public void close() {
    driver.quit();
  }
}
