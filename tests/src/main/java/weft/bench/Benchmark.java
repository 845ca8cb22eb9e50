package weft.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import weft.scenario.Presets;
import weft.traffic.Traffic;
import weft.traffic.TrafficPattern;

/** Prints the wall time, peak resident memory and chunk-hops a second of whole processes. */
public final class Benchmark {
  private static final int HOSTS = 1024;
  private static final long FLOW_BYTES = 10_000_000;
  private static final int SCRAPE_TURNS = 16;

  /** Where a preset begins smaller than the machine is built. */
  private static final Map<String, String> PUBLISHED_GPUS =
      Map.of("fat-tree", "1024", "gb200-nvl72", "9216");

  private final Path root;
  private final Path scratch;

  private record Measured(double seconds, long residentKibibytes, String out) {}

  private Benchmark(Path root, Path scratch) {
    this.root = root;
    this.scratch = scratch;
  }

  /** Takes the checkout, a scratch folder, the benchmark's name, and its arguments. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Benchmark benchmark = new Benchmark(Path.of(args[0]), Path.of(args[1]));
    List<String> rest = List.of(args).subList(3, args.length);
    System.out.printf(
        "%-28s %8s %9s %9s %12s %11s  %s%n",
        "run", "wall s", "RSS MiB", "actors", "chunk-hops", "hops/s", "digest");
    switch (args[2]) {
      case "colossus" -> benchmark.weft("colossus", benchmark.example("colossus"), rest);
      case "colossus-jvms" -> benchmark.compareJvms();
      case "colossus-faults" -> benchmark.compareFaults();
      case "presets" -> benchmark.presets(rest.isEmpty() ? Presets.NAMES : rest);
      case "scrape" -> benchmark.compareScraping();
      case "permutation" -> benchmark.permutation(rest);
      default -> throw new IllegalArgumentException("no benchmark " + args[2]);
    }
  }

  private void presets(List<String> names) throws IOException, InterruptedException {
    for (String name : names) {
      String gpus = name.startsWith("superpod") ? "16384" : PUBLISHED_GPUS.get(name);
      Path scenario =
          Files.writeString(
              scratch.resolve("preset.conf"),
              "cluster.preset = "
                  + name
                  + (gpus == null ? "" : ", cluster.gpus = " + gpus)
                  + ", workload { type = collective, op = all-reduce, size = 64MiB }");
      JsonNode result = new ObjectMapper().readTree(weft(name, scenario, List.of()).out());
      System.out.printf(
          Locale.ROOT,
          "  %,d GPUs, %s: %,.0f us%n",
          result.get("gpus").asInt(),
          result.at("/collective/algorithm").asText(),
          result.get("time_us").asDouble());
    }
  }

  private void compareJvms() throws IOException, InterruptedException {
    JsonNode one = withoutEngine(weft("colossus, 1 JVM", example("colossus"), List.of()));
    JsonNode three =
        withoutEngine(weft("colossus, 3 JVMs", example("colossus"), List.of("--workers", "3")));
    System.out.println(
        one.equals(three) ? "The results are equal outside \"engine\"." : "The results DIFFER.");
    System.exit(one.equals(three) ? 0 : 1);
  }

  private void compareFaults() throws IOException, InterruptedException {
    Measured healthy = weft("colossus", example("colossus"), List.of());
    Measured faulty =
        weft(
            "colossus, 1% of links down",
            example("colossus"),
            List.of(
                "--set",
                "faults=[{at = 4ms, type = link-down, target {tier = leaf-spine, fraction ="
                    + " 0.01}}]"));
    System.out.printf(
        Locale.ROOT,
        "The faults make it take %.2f times as long.%n",
        faulty.seconds() / healthy.seconds());
  }

  /** One server runs the same scenario by turns, so that a drift of the machine hits both alike. */
  private void compareScraping() throws IOException, InterruptedException {
    Process server =
        new ProcessBuilder(root.resolve("weft").toString(), "serve", "--port", "0")
            .directory(scratch.toFile())
            .start();
    try {
      String url = server.errorReader().readLine().replaceFirst(".* ", "");
      URL metrics = URI.create(url + "/metrics").toURL();
      List<String> submit =
          List.of(
              root.resolve("weft").toString(),
              "submit",
              example("colossus").toString(),
              "--set",
              "cluster.gpus=16384",
              "--wait",
              "--json",
              "--server",
              url);
      double[] seconds = new double[2];
      measure(submit);
      for (int turn = 0; turn < SCRAPE_TURNS; turn++) {
        int scraped = (turn + 1) / 2 % 2;
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        if (scraped == 1) {
          var unused = clock.scheduleAtFixedRate(() -> scrape(metrics), 0, 1, TimeUnit.SECONDS);
        }
        double wallS =
            new ObjectMapper().readTree(measure(submit).out()).at("/engine/wall_s").asDouble();
        System.out.printf(
            Locale.ROOT, "%-28s %8.1f%n", scraped == 1 ? "scraped" : "not scraped", wallS);
        seconds[scraped] += wallS;
        clock.shutdownNow();
      }
      System.out.printf(
          Locale.ROOT,
          "%d runs each: %.1f s unscraped, %.1f s scraped once a second; %+.1f%%.%n",
          SCRAPE_TURNS / 2,
          seconds[0],
          seconds[1],
          100 * (seconds[1] / seconds[0] - 1));
    } finally {
      server.destroy();
    }
  }

  private static void scrape(URL metrics) {
    try (InputStream in = metrics.openStream()) {
      in.readAllBytes();
    } catch (IOException e) {
      System.err.println("a scrape failed: " + e);
    }
  }

  /** Both programs get the same file of flows. The argument, if any, is the path of htsim_roce. */
  private void permutation(List<String> htsim) throws IOException, InterruptedException {
    Traffic traffic = TrafficPattern.PERMUTATION.among(HOSTS, FLOW_BYTES, 1);
    Path matrix =
        Files.writeString(
            scratch.resolve("permutation.cm"),
            "Nodes "
                + HOSTS
                + "\nConnections "
                + HOSTS
                + "\n"
                + LongStream.range(0, HOSTS)
                    .mapToObj(traffic::flow)
                    .map(
                        flow ->
                            flow.src()
                                + "->"
                                + flow.dst()
                                + " id "
                                + (flow.id() + 1)
                                + " start 0 size "
                                + flow.bytes()
                                + "\n")
                    .collect(Collectors.joining()));
    Path scenario =
        Files.writeString(
            scratch.resolve("permutation.conf"),
            "cluster { preset = fat-tree, gpus = 1024 }, network.chunk = 4KiB, workload { type ="
                + " flows, file = permutation.cm }");
    Measured weft = weft("permutation, 1 thread", scenario, List.of("--threads", "1"));
    if (!htsim.isEmpty()) {
      List<String> command =
          new ArrayList<>(
              List.of(Path.of(htsim.get(0)).toAbsolutePath().toString(), "-tm", matrix.toString()));
      command.addAll(
          List.of(
              "-nodes 1024 -linkspeed 400000 -mtu 4096 -strat ecmp_host -paths 1 -q 200 -end 100000 -seed 1"
                  .split(" ")));
      Measured other = measure(command);
      System.out.printf(
          Locale.ROOT,
          "%-28s %8.1f %9d%nhtsim takes %.1f times as long.%n",
          "permutation, htsim",
          other.seconds(),
          other.residentKibibytes() / 1024,
          other.seconds() / weft.seconds());
    }
  }

  private Path example(String name) {
    return root.resolve("examples/" + name + ".conf");
  }

  private Measured weft(String label, Path scenario, List<String> options)
      throws IOException, InterruptedException {
    Measured run =
        measure(
            Stream.concat(
                    Stream.of(
                        root.resolve("weft").toString(), "run", scenario.toString(), "--json"),
                    options.stream())
                .toList());
    JsonNode result = new ObjectMapper().readTree(run.out());
    long hops = result.at("/engine/chunk_hops").asLong();
    System.out.printf(
        Locale.ROOT,
        "%-28s %8.1f %9d %9d %12d %11.0f  %s%n",
        label,
        run.seconds(),
        run.residentKibibytes() / 1024,
        result.at("/engine/actors").asInt(),
        hops,
        hops / run.seconds(),
        result.get("digest").asText());
    return run;
  }

  private Measured measure(List<String> command) throws IOException, InterruptedException {
    Path out = scratch.resolve("out.txt");
    long startedNanos = System.nanoTime();
    Process process =
        new ProcessBuilder(command)
            .directory(scratch.toFile())
            .redirectOutput(out.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    long peakKibibytes = 0;
    while (!process.waitFor(500, TimeUnit.MILLISECONDS)) {
      peakKibibytes =
          Math.max(
              peakKibibytes,
              Stream.concat(Stream.of(process.toHandle()), process.descendants())
                  .mapToLong(Benchmark::peakKibibytes)
                  .sum());
    }
    if (process.exitValue() != 0) {
      throw new IOException(command + " ended with status " + process.exitValue());
    }
    return new Measured(
        (System.nanoTime() - startedNanos) / 1e9, peakKibibytes, Files.readString(out));
  }

  /**
   * Linux's high-water mark of resident memory; 0 elsewhere, and for a process that has just ended.
   */
  private static long peakKibibytes(ProcessHandle process) {
    try {
      return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
          .filter(line -> line.startsWith("VmHWM"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException e) {
      return 0;
    }
  }

  private static JsonNode withoutEngine(Measured run) throws IOException {
    return ((ObjectNode) new ObjectMapper().readTree(run.out())).without("engine");
  }
}
