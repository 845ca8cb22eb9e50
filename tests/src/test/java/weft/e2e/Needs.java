package weft.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Assumptions;

/** What tests need from the machine that they run on. */
final class Needs {
  private Needs() {}

  /** Without it the test is skipped, with a notice; under CI it fails. */
  static void require(boolean present, String what) {
    if (!present && System.getenv("CI") == null) {
      System.err.println("SKIPPED: a test needs " + what);
      Assumptions.abort(what + " is absent");
    }
    assertThat(present).as(what).isTrue();
  }

  /** The path of a program. */
  static String program(String name) {
    Optional<Path> found =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(folder -> Path.of(folder, name))
            .filter(Files::isExecutable)
            .findFirst();
    require(found.isPresent(), "the program " + name);
    return found.orElseThrow().toString();
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** Waits as long as the slowest machine may take. */
  static ConditionFactory soon() {
    return Awaitility.await().atMost(Duration.ofMinutes(2)).pollInSameThread();
  }
}
