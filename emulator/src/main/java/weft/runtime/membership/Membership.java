package weft.runtime.membership;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarFile;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.remote.artery.tcp.SSLEngineProviderSetup;

/**
 * How this JVM takes part in a cluster.
 *
 * @param profile the Pekko profile, by its name under {@code weft/pekko}
 * @param host the address that it listens on
 * @param advertised the address by which the others reach it
 * @param port 0 for any free one
 * @param token if present, only those who know it can speak to this member
 */
public record Membership(
    String profile,
    String host,
    String advertised,
    int port,
    Optional<String> token,
    boolean worker,
    int threads,
    int metricsPort) {
  /** One of the JVMs of a single command. */
  public static final Membership LOCAL =
      new Membership(
          "local",
          "127.0.0.1",
          "127.0.0.1",
          0,
          Optional.empty(),
          false,
          Runtime.getRuntime().availableProcessors(),
          0);

  public ActorSystemSetup setup() {
    Config config =
        ConfigFactory.parseMap(
                Map.of(
                    "pekko.remote.artery.bind.hostname", host,
                    "pekko.remote.artery.canonical.hostname", advertised,
                    "pekko.remote.artery.canonical.port", port,
                    "pekko.remote.artery.transport", token.isPresent() ? "tls-tcp" : "tcp",
                    "pekko.cluster.roles", MemberInfo.roles(this)))
            .withFallback(ConfigFactory.load("weft/pekko/" + profile + ".conf"));
    ActorSystemSetup setup =
        ActorSystemSetup.create(BootstrapSetup.create(config).withClassloader(new NoManifests()));
    return token
        .map(
            secret -> {
              TokenTls tls = new TokenTls(secret);
              return setup.and(SSLEngineProviderSetup.create(system -> tls));
            })
        .orElse(setup);
  }

  /**
   * Pekko compares its own versions by the manifest of every jar. Checking the signed ones takes a
   * fifth of a second, and the build has fixed the versions.
   */
  private static final class NoManifests extends ClassLoader {
    NoManifests() {
      super(Membership.class.getClassLoader());
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
      return name.equals(JarFile.MANIFEST_NAME)
          ? Collections.emptyEnumeration()
          : super.getResources(name);
    }
  }
}
