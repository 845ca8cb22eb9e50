package weft.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ContiguousSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.TreeSet;

/** Replays a generated day of a busy cluster. */
record ReplayBenchmark(Stopwatch watch) {
  private static final int JOBS = 2000;
  private static final int HOSTS = 512;
  private static final double DAY_S = 86_400;

  /** The hosts of a job, each as often as it occurs among a hundred. */
  private static final List<Integer> SIZES =
      Map.of(1, 30, 2, 18, 4, 16, 6, 4, 8, 13, 12, 3, 16, 9, 32, 4, 64, 2, 128, 1)
          .entrySet()
          .stream()
          .flatMap(size -> Collections.nCopies(size.getValue(), size.getKey()).stream())
          .sorted()
          .toList();

  private record Booked(double endS, List<Integer> hosts) {}

  void day() throws IOException, InterruptedException {
    watch.write("sacct.txt", log());
    Path scenario =
        watch.write(
            "day.conf",
            """
            cluster { preset = colossus, tiers = 2, gpus = 4096, oversubscription = 4 }
            network { routing = ecmp, congestion-control = dcqcn }
            jobs { file = sacct.txt, workloads = [
              { min-gpus = 2, workload { type = collective, op = all-reduce, size = 256MiB, compute = 5ms } }
              { min-gpus = 32, workload { type = collective, op = all-to-all, size = 64MiB, compute = 2ms } }
              { min-gpus = 128, workload { type = training, model = llama3-8b, tp = 8, sequence = 4096, micro-batches = 2 } }
            ] }
            """);
    for (String placement : List.of("as-logged", "random")) {
      JsonNode result =
          watch.weft("a day, " + placement, scenario, "--set jobs.placement=" + placement).result();
      System.out.printf(
          Locale.ROOT,
          "  the jobs take %.2f times as long as alone; the audit finds the worst off by %.0f%%%n",
          result.at("/replay/slowdown").asDouble(),
          100 * result.at("/engine/audit_error").asDouble());
    }
  }

  /** Each job takes the first hosts that are free. */
  private static String log() {
    SplittableRandom random = new SplittableRandom(1);
    TreeSet<Integer> free = new TreeSet<>(ContiguousSet.closed(1, HOSTS));
    Queue<Booked> running = new PriorityQueue<>(Comparator.comparingDouble(Booked::endS));
    StringBuilder log = new StringBuilder("JobID|Start|End|NodeList\n");
    double nowS = 0;
    for (int job = 0; job < JOBS; job++) {
      nowS += Math.rint(random.nextExponential() * DAY_S / JOBS);
      int size = SIZES.get(random.nextInt(SIZES.size()));
      while (!running.isEmpty() && (running.element().endS <= nowS || free.size() < size)) {
        nowS = Math.max(nowS, running.element().endS);
        free.addAll(running.remove().hosts);
      }
      Booked booked =
          new Booked(
              nowS + Math.rint(Math.exp(random.nextGaussian(6.8, 1))),
              free.stream().limit(size).toList());
      booked.hosts.forEach(free::remove);
      running.add(booked);
      log.append(
          String.format(
              Locale.ROOT,
              "%d|%.0f|%.0f|gpu%s%n",
              job,
              nowS,
              booked.endS,
              booked.hosts.toString().replace(" ", "")));
    }
    return log.toString();
  }
}
