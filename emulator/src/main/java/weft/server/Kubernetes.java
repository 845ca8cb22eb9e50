package weft.server;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.discovery.Discovery;
import org.apache.pekko.discovery.Lookup;

/** Finds a server's pod through the Kubernetes API, from inside the same namespace. */
public final class Kubernetes {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final ActorSystem system =
      ActorSystem.create("weft-discovery", ConfigFactory.load("weft/pekko/kubernetes.conf"));

  /** The host and port of the server of a Helm release. */
  public String serverOf(String release) throws IOException {
    try {
      return Discovery.get(system)
          .discovery()
          .lookup(Lookup.create(release).withPortName("http"), PATIENCE)
          .toCompletableFuture()
          .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
          .join()
          .getAddresses()
          .stream()
          .flatMap(
              pod ->
                  pod.getAddress().stream()
                      .flatMap(
                          address ->
                              pod
                                  .getPort()
                                  .map(port -> InetAddresses.toUriString(address) + ":" + port)
                                  .stream()))
          .findFirst()
          .orElseThrow(() -> new IOException("no pod of its server is running"));
    } catch (CompletionException e) {
      throw new IOException(Throwables.getRootCause(e).getMessage(), e);
    }
  }
}
