package weft.e2e.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.e2e.support.Api;
import weft.e2e.support.Cli;
import weft.e2e.support.Namespaces;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;

/** What can be checked of the deployments without Docker, Kubernetes or Slurm. */
@Order(8)
class DeploymentTest {
  private static final String PASSWORD = "password";

  @TempDir private Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "promtool check config deploy/prometheus/prometheus.yml | 8 rules found",
        "promtool check config --syntax-only deploy/prometheus/compose.yml | SUCCESS",
        "promtool test rules deploy/prometheus/alerts-test.yml | SUCCESS",
        "helm lint --strict deploy/helm/weft | 0 chart(s) failed",
        "helm template lab deploy/helm/weft --set podMonitor=true | --join=kubernetes:lab",
        "docker-compose -f deploy/compose.yaml config | replicas: 2"
      })
  void theirOwnToolsAcceptThem(String line, String expected) throws Exception {
    List<String> command =
        new ArrayList<>(
            Stream.of(line.split(" "))
                .map(word -> word.startsWith("deploy/") ? Runs.ROOT.resolve(word).toString() : word)
                .toList());
    command.set(0, Needs.program(command.get(0)));
    Cli cli = Cli.launch(folder, Map.of("WEFT_TOKEN", "secret"), command).await();
    assertThat(cli.status()).as(cli.out() + cli.err()).isZero();
    assertThat(cli.out()).contains(expected);
  }

  @Test
  void theSlurmScriptRunsAScenarioOnOneMockNode() throws Exception {
    try (Namespaces node = new Namespaces(folder, 1)) {
      Path srun = Files.writeString(folder.resolve("srun"), "#!/bin/sh\nshift 4\nexec \"$@\"\n");
      assertThat(srun.toFile().setExecutable(true)).isTrue();
      Cli cli =
          node.run(
                  0,
                  Map.of(
                      "PATH",
                      folder + ":" + System.getenv("PATH"),
                      "JAVA_OPTS",
                      "-Xmx384m",
                      "WEFT",
                      Runs.ROOT.resolve("weft").toString(),
                      "SLURM_SUBMIT_DIR",
                      folder.toString(),
                      "SLURM_JOB_ID",
                      "7",
                      "SLURMD_NODENAME",
                      "10.0.0.1",
                      "SLURM_JOB_NUM_NODES",
                      "1",
                      "SLURM_CPUS_ON_NODE",
                      "2"),
                  List.of(
                      "bash",
                      Runs.ROOT.resolve("deploy/slurm.sbatch").toString(),
                      Runs.ROOT.resolve("examples/all-reduce.conf").toString()))
              .await();
      assertThat(cli.out()).as(cli.err()).contains("completed");
      assertThat(folder.resolve("weft-data/7/1/result.json")).exists();
    }
  }

  @Test
  void aWorkerFindsItsServerThroughAMockOfTheKubernetesApi() throws Exception {
    HttpsServer kubernetes = mockKubernetes();
    try (Cli.Started server = Cli.start(folder, "-Xmx256m", "serve --port 0")) {
      Api api = Api.of(server);
      byte[] pods =
          ("{'items': [{'metadata': {}, 'status': {'podIP': '127.0.0.1', 'phase': 'Running'},"
                  + " 'spec': {'containers': [{'name': 'server', 'ports': [{'name': 'http',"
                  + " 'containerPort': "
                  + URI.create(api.url()).getPort()
                  + "}]}]}}]}")
              .replace('\'', '"')
              .getBytes(StandardCharsets.UTF_8);
      AtomicReference<String> asked = new AtomicReference<>();
      kubernetes.createContext(
          "/api/v1/namespaces/team/pods",
          exchange -> {
            asked.set(exchange.getRequestURI().getQuery());
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, pods.length);
            exchange.getResponseBody().write(pods);
            exchange.close();
          });
      Files.writeString(folder.resolve("token"), "account");
      String options =
          "-Xmx256m"
              + Stream.of("api-ca-path=ca.pem", "api-token-path=token", "pod-namespace=team")
                  .map(" -Dpekko.discovery.kubernetes-api."::concat)
                  .collect(Collectors.joining());
      try (Cli.Started worker =
          Cli.launch(
              folder,
              Map.of(
                  "JAVA_OPTS",
                  options,
                  "KUBERNETES_SERVICE_HOST",
                  "127.0.0.1",
                  "KUBERNETES_SERVICE_PORT",
                  String.valueOf(kubernetes.getAddress().getPort())),
              List.of(
                  Runs.ROOT.resolve("weft").toString(),
                  "worker",
                  "--join",
                  "kubernetes:lab",
                  "--patience",
                  "20"))) {
        assertThat(worker.awaitLog("joining (\\S+) ")).isEqualTo(api.url());
        api.awaitWorkers(1);
        assertThat(asked.get())
            .contains("app.kubernetes.io/instance=lab,app.kubernetes.io/component=server");
      }
    } finally {
      kubernetes.stop(0);
    }
  }

  private HttpsServer mockKubernetes() throws Exception {
    for (String arguments :
        List.of(
            "-genkeypair -keyalg EC -dname CN=mock -ext SAN=ip:127.0.0.1",
            "-exportcert -rfc -file ca.pem")) {
      List<String> command =
          new ArrayList<>(
              List.of(Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
      command.addAll(
          List.of((arguments + " -keystore keys.p12 -storepass " + PASSWORD).split(" ")));
      assertThat(Cli.launch(folder, Map.of(), command).await().status()).isZero();
    }
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(
        KeyStore.getInstance(folder.resolve("keys.p12").toFile(), PASSWORD.toCharArray()),
        PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    HttpsServer server =
        HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.start();
    return server;
  }
}
