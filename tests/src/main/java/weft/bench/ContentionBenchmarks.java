package weft.bench;

import static weft.bench.BenchmarkSuite.say;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** Jobs that share a fabric, as whole processes with their runs alone. */
record ContentionBenchmarks(Stopwatch watch) {
  private static final String WHOLE = "--set engine.shortcuts=off";

  /** How many of the 200 jobs have each number of GPUs. Together they have 16,384. */
  private static final Map<Integer, Integer> JOBS_BY_GPUS =
      ImmutableMap.of(32, 80, 64, 72, 128, 32, 256, 12, 512, 4);

  void thinFabrics() throws IOException, InterruptedException {
    compare("six all-gathers", sixAllGathers(10));
    compare(
        "eight all-to-alls",
        "cluster { preset = superpod-h100, gpus = 256, rails = 1, oversubscription = 8 },"
            + " engine.whole-hops = 0"
            + jobs(8, 32, "all-to-all, size = 64MiB, repeat = 20"));
    compare("100 repetitions", sixAllGathers(100));
  }

  void allGathers(String commit) throws IOException, InterruptedException {
    watch.against(
        commit, "six all-gathers, whole", watch.write("jobs.conf", sixAllGathers(10)), WHOLE);
  }

  void manyJobs() throws IOException, InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    String jobs =
        JOBS_BY_GPUS.entrySet().stream()
            .flatMap(size -> Collections.nCopies(size.getValue(), size.getKey()).stream())
            .map(gpus -> job(gpus, workload(gpus, random)))
            .collect(Collectors.joining());
    Stopwatch.Measured run =
        watch.weft(
            "200 jobs",
            watch.write(
                "many.conf",
                "cluster { preset = superpod-h100, gpus = 16384 }, network.profile = roce, jobs = ["
                    + jobs
                    + "]"),
            "");
    say(
        "%.0f emulated seconds take %.0f s, and the audit finds them off by %.1f%%",
        run.result().get("time_us").asDouble() / 1e6,
        run.seconds(),
        100 * run.engine("audit_error"));
  }

  /** Alone, each takes up to ten minutes. */
  private static String workload(int gpus, SplittableRandom random) {
    double length = random.nextDouble(0.7, 1);
    if (random.nextInt(4) == 0) {
      return "type = collective, size = 256MiB, compute = 50ms, op = "
          + List.of("all-reduce", "all-gather", "all-to-all")
              .get(random.nextInt(gpus > 128 ? 2 : 3))
          + ", repeat = "
          + Math.round(8000 * length);
    }
    return "type = training, sequence = 8192, micro-batches = 8, "
        + (gpus < 128
            ? "model = llama3-8b, tp = 2, pp = 2, steps = " + Math.round(250 * length)
            : "model = llama3-70b, tp = 8, pp = 4, steps = " + Math.round(130 * length));
  }

  private void compare(String name, String text) throws IOException, InterruptedException {
    Path scenario = watch.write("jobs.conf", text);
    Stopwatch.Measured reused = watch.weft(name + ", reused", scenario, "");
    Stopwatch.Measured whole = watch.weft(name + ", whole", scenario, WHOLE);
    List<Double> errors =
        Streams.zip(
                Streams.stream(reused.result().get("jobs")),
                Streams.stream(whole.result().get("jobs")),
                ContentionBenchmarks::error)
            .toList();
    say(
        "Reuse takes %.1f%% of the time, its audit says %.1f%%, and the jobs are off by %s",
        100 * reused.seconds() / whole.seconds(),
        100 * reused.result().at("/engine/audit_error").asDouble(),
        errors.stream().map(error -> String.format(Locale.ROOT, "%+.1f%%", 100 * error)).toList());
  }

  /** From the nearer edge of the whole run's range, if it has one. */
  private static double error(JsonNode reused, JsonNode whole) {
    double ownUs = reused.get("time_us").asDouble();
    double wholeUs = whole.get("time_us").asDouble();
    return ownUs
            / Doubles.constrainToRange(
                ownUs,
                whole.at("/time_range_us/0").asDouble(wholeUs),
                whole.at("/time_range_us/1").asDouble(wholeUs))
        - 1;
  }

  private static String sixAllGathers(int repetitions) {
    return "cluster { preset = superpod-h100, gpus = 384, rails = 1, oversubscription = 4 },"
        + " network.profile = roce"
        + jobs(6, 64, "all-gather, size = 512MiB, repeat = " + repetitions);
  }

  private static String jobs(int count, int gpus, String collective) {
    return ", jobs = [" + job(gpus, "type = collective, op = " + collective).repeat(count) + "]";
  }

  private static String job(int gpus, String workload) {
    return "{ gpus = "
        + gpus
        + ", start = 0, placement = random, workload { "
        + workload
        + " } }\n";
  }
}
