package weft.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import weft.bench.Stopwatch.Measured;
import weft.catalogue.Presets;

/** Prints the wall time, peak resident memory and chunk-hops a second of whole processes. */
public final class Benchmark {

  private static final String LAST_RELEASE = "5bb4504";
  private static final int SCRAPE_TURNS = 16;

  /** About two minutes on two cores. */
  private static final int RESUME_REPETITIONS = 300;

  private static final String WHOLE = EngineBenchmarks.WHOLE;

  /** Where a preset begins smaller than the machine is built. */
  private static final Map<String, String> PUBLISHED_GPUS =
      Map.of("fat-tree", "1024", "gb200-nvl72", "9216", "gb300-nvl72", "9216");

  private final Stopwatch watch;

  private Benchmark(Stopwatch watch) {
    this.watch = watch;
  }

  /** Takes the checkout, a scratch folder, the benchmark's name, and its arguments. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Stopwatch watch = new Stopwatch(Path.of(args[0]), Path.of(args[1]));
    Benchmark benchmark = new Benchmark(watch);
    boolean namesCommit = args.length > 4 && args[3].equals("--against");
    String commit = namesCommit ? args[4] : LAST_RELEASE;
    List<String> rest = List.of(args).subList(namesCommit ? 5 : 3, args.length);
    BenchmarkSuite marks =
        new BenchmarkSuite(
            watch, rest.stream().findFirst().map(htsim -> Path.of(htsim).toAbsolutePath()));
    EngineBenchmarks engine = new EngineBenchmarks(watch, String.join(" ", rest));
    Stopwatch.printHeading();
    switch (args[2]) {
      case "all" -> {
        marks.all();
        new EngineBenchmarks(watch, "").all(commit);
      }
      case "small" -> marks.small();
      case "scaling" -> engine.scaling();
      case "slow-links" -> engine.slowLinks(commit);
      case "all-gathers" -> new ContentionBenchmarks(watch).allGathers(commit);
      case "congested" -> engine.congested();
      case "shards" -> engine.shards();
      case "resume" ->
          new ResumeBenchmark(watch)
              .print(rest.isEmpty() ? RESUME_REPETITIONS : Integer.parseInt(rest.get(0)));
      case "tasks" -> new ServerBenchmarks(watch).tasks(rest);
      case "cancels" -> new ServerBenchmarks(watch).cancels();
      case "training" -> marks.training();
      case "faults" -> marks.faults();
      case "reuse-2048" -> marks.reuseAtScale();
      case "contention" -> new ContentionBenchmarks(watch).thinFabrics();
      case "many-jobs" -> new ContentionBenchmarks(watch).manyJobs();
      case "replay" -> new ReplayBenchmark(watch).day();
      case "million" -> marks.million();
      case "colossus" -> watch.weft("colossus", watch.example("colossus"), rest);
      case "colossus-jvms" -> benchmark.compareJvms();
      case "colossus-faults" -> benchmark.compareFaults();
      case "presets" -> benchmark.presets(rest.isEmpty() ? Presets.NAMES : rest);
      case "scrape" -> benchmark.compareScraping();
      case "permutation" -> marks.permutation();
      default -> throw new IllegalArgumentException("no benchmark " + args[2]);
    }
  }

  private void presets(List<String> names) throws IOException, InterruptedException {
    for (String name : names) {
      String gpus = name.startsWith("superpod") ? "16384" : PUBLISHED_GPUS.get(name);
      Path scenario =
          watch.write(
              "preset.conf",
              "cluster.preset = "
                  + name
                  + (gpus == null ? "" : ", cluster.gpus = " + gpus)
                  + ", workload { type = collective, op = all-reduce, size = 64MiB }");
      JsonNode result = watch.weft(name, scenario, List.of()).result();
      System.out.printf(
          Locale.ROOT,
          "  %,d GPUs, %s: %,.0f us%n",
          result.get("gpus").asInt(),
          result.at("/collective/algorithm").asText(),
          result.get("time_us").asDouble());
    }
  }

  private void compareJvms() throws IOException, InterruptedException {
    JsonNode one = watch.weft("colossus, 1 JVM", watch.example("colossus"), WHOLE).outsideEngine();
    JsonNode three =
        watch
            .weft("colossus, 3 JVMs", watch.example("colossus"), WHOLE + " --workers 3")
            .outsideEngine();
    System.out.println(
        one.equals(three) ? "The results are equal outside \"engine\"." : "The results DIFFER.");
    System.exit(one.equals(three) ? 0 : 1);
  }

  private void compareFaults() throws IOException, InterruptedException {

    Measured healthy = watch.weft("colossus", watch.example("colossus"), List.of());
    Measured faulty =
        watch.weft(
            "colossus, 1% of links down",
            watch.example("colossus"),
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
    try (BenchServer server = new BenchServer(watch, "", "")) {
      String url = server.client.url();
      URL metrics = URI.create(url + "/metrics").toURL();
      List<String> submit =
          List.of(
              watch.root().resolve("weft").toString(),
              "submit",
              watch.example("colossus").toString(),
              "--set",
              "cluster.gpus=16384",
              "--wait",
              "--json",
              "--server",
              url);
      double[] seconds = new double[2];
      watch.measure(submit);
      for (int turn = 0; turn < SCRAPE_TURNS; turn++) {
        int scraped = (turn + 1) / 2 % 2;
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        if (scraped == 1) {
          var unused = clock.scheduleAtFixedRate(() -> scrape(metrics), 0, 1, TimeUnit.SECONDS);
        }
        double wallS = watch.measure(submit).engine("wall_s");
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
    }
  }

  private static void scrape(URL metrics) {
    try (InputStream in = metrics.openStream()) {
      in.readAllBytes();
    } catch (IOException e) {
      System.err.println("a scrape failed: " + e);
    }
  }
}
