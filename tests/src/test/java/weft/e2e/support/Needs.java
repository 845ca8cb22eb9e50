package weft.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Assumptions;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** What tests need from the machine that they run on. */
public final class Needs {
  private Needs() {}

  /** Without it the test is skipped, with a notice; under CI it fails. */
  public static void require(boolean present, String what) {
    if (!present && System.getenv("CI") == null) {
      System.err.println("SKIPPED: a test needs " + what);
      Optional.ofNullable(System.getenv("WEFT_SKIPPED"))
          .ifPresent(
              list ->
                  Uncheck.run(
                      () ->
                          Files.writeString(
                              Path.of(list), what + "\n", StandardOpenOption.APPEND)));
      Assumptions.abort(what + " is absent");
    }
    assertThat(present).as(what).isTrue();
  }

  /** The path of a program. */
  public static String program(String name) {
    Optional<Path> found =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, name))
            .filter(Files::isExecutable)
            .findFirst();
    require(found.isPresent(), "the program " + name);
    return found.orElseThrow().toString();
  }

  public static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** Waits as long as the slowest machine may take. */
  public static ConditionFactory soon() {
    return Awaitility.await()
        .atMost(Duration.ofSeconds(Long.getLong("weft.patience", 120)))
        .pollInSameThread();
  }

  /** Headless Chromium, with its profile in a folder. */
  public static ChromeDriver browser(Path folder) {
    ChromeOptions options = new ChromeOptions().setBinary(program("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--window-size=1600,1000",
        "--user-data-dir=" + folder.resolve("profile"));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    return new ChromeDriver(
        new ChromeDriverService.Builder()
            .usingDriverExecutable(new File(program("chromedriver")))
            .build(),
        options);
  }
}
