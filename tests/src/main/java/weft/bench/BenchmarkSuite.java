package weft.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.FormatMethod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import weft.bench.Stopwatch.Measured;
import weft.traffic.Traffic;
import weft.traffic.TrafficPattern;

/** The figures of docs/reference/performance.md, in parts that can be measured apart. */
record BenchmarkSuite(Stopwatch watch, Optional<Path> htsim) {
  private static final int HOSTS = 1024;
  private static final long FLOW_BYTES = 40_000_000;
  private static final String WHOLE = "--set engine.shortcuts=off";

  private static final String COLOSSUS = "--set cluster.preset=colossus --set cluster.gpus=100000";

  void all() throws IOException, InterruptedException {
    permutation();
    small();
    million();
  }

  /** Both programs get the same file of flows. */
  void permutation() throws IOException, InterruptedException {
    Traffic traffic = TrafficPattern.PERMUTATION.among(HOSTS, FLOW_BYTES, 1);
    Path matrix =
        watch.write(
            "permutation.cm",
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
        watch.write(
            "permutation.conf",
            "cluster { preset = fat-tree, gpus = 1024 }, network.chunk = 4KiB, workload { type ="
                + " flows, file = permutation.cm }");
    Measured weft = watch.median("permutation, 1 thread", scenario, WHOLE + " --threads 1");
    if (htsim.isPresent()) {
      List<String> command =
          new ArrayList<>(List.of(htsim.get().toString(), "-tm", matrix.toString()));
      command.addAll(
          List.of(
              "-nodes 1024 -linkspeed 400000 -mtu 4096 -strat ecmp_host -paths 1 -q 200 -end 100000 -seed 1"
                  .split(" ")));
      Measured other = watch.measure(command);
      say(
          "htsim takes %.1f s and %d MiB: %.1f times as long",
          other.seconds(), other.residentKibibytes() / 1024, other.seconds() / weft.seconds());
    }
  }

  void small() throws IOException, InterruptedException {
    say(
        "8 GPUs answer in %.2f s",
        watch.median("8 GPUs", watch.example("all-reduce"), "--set cluster.gpus=8").seconds());
    Path gpt =
        watch.write(
            "gpt.conf",
            """
            cluster { preset = superpod-a100, gpus = 128 }
            workload {
              type = training, sequence = 2048, global-batch = 128, tp = 8, pp = 2
              model { layers = 40, hidden = 5120, heads = 40, ffn = 20480, mlp = gelu, vocab = 50257 }
            }
            """);
    say("A step of GPT-13B on 128 GPUs takes %.1f s", watch.median("GPT-13B", gpt, "").seconds());
  }

  void training() throws IOException, InterruptedException {
    watch.weft("Llama 3 405B, 16,384 GPUs", watch.example("llama3-405b"), "");
    watch.weft("Llama 3 405B, Colossus", watch.example("llama3-campaign"), COLOSSUS);
    watch.weft(
        "Mixtral, 64 GPUs",
        watch.write(
            "moe.conf",
            """
            cluster { preset = superpod-h100, gpus = 64 }
            workload {
              type = training, model = mixtral-8x7b, sequence = 4096, global-batch = 256, pp = 4, ep = 8
            }
            """),
        "");
    for (String options : List.of("", COLOSSUS)) {
      Measured run = watch.campaign(watch.example("llama3-campaign"), options);
      say(
          "The campaign on %,d GPUs takes %.0f s and %.1f GiB",
          run.result().get("gpus").asInt(), run.seconds(), run.gibibytes());
    }
  }

  /** Studies of faults, each over many steps or repetitions. */
  void faults() throws IOException, InterruptedException {
    watch.weft("an hour on Colossus", watch.example("colossus-hour"), "");
    watch.weft("ten minutes of serving", watch.example("serving"), "");
    String fabric =
        """
        cluster { preset = meta-roce, gpus = 4096 }
        network { routing = ecmp, congestion-control = dcqcn }
        faults = [{ at = 5min, type = switch-down, target = spine/3 }]
        """;
    String job =
        "type = training, model = llama3-70b, sequence = 8192, micro-batches = 16, tp = 8, pp = 4,"
            + " steps = 100";
    watch.weft(
        "100 steps on 4,096 GPUs",
        watch.write("one.conf", fabric + "workload { placement = random, " + job + " }"),
        "");
    String half = "{ gpus = 2048, placement = random, workload { " + job + " } }";
    watch.weft(
        "the same as two jobs",
        watch.write("two.conf", fabric + "jobs = [" + half + ", " + half + "]"),
        "");
    watch.weft(
        "10 s of all-reduces on 16,384 GPUs",
        watch.write(
            "repeat.conf",
            """
            cluster { preset = colossus, gpus = 16384 }, engine.stop-at = 10s
            workload { type = collective, op = all-reduce, size = 1GiB, repeat = forever }
            faults = [{ at = 2s, for = 5s, type = link-down, target = "leaf/0:spine/0" }]
            """),
        "");
  }

  /** A model of two layers on 2,048 GPUs, with reuse and whole. */
  void reuseAtScale() throws IOException, InterruptedException {
    Path scenario =
        watch.write(
            "layers.conf",
            """
            cluster { preset = superpod-h100, gpus = 2048 }, engine.whole-hops = 0
            workload { type = training, sequence = 8192, micro-batches = 2, steps = 2, tp = 8, pp = 2 }
            workload.model { layers = 2, hidden = 2048, heads = 16, vocab = 4096 }
            recovery { detection = 20us, convergence = 100us, timeout = 200us }
            """);
    String scattered = "--set workload.placement=random --set network.routing=ecmp ";
    for (String options :
        List.of(
            "--set seed=1",
            scattered + "--set network.congestion-control=dcqcn",
            scattered + "--set faults=[{at=8ms,type=switch-down,target=spine/3}]",
            "--set faults=[{at=8ms,type=link-degrade,to=0.25,target{tier=gpu-leaf,count=1}}]")) {
      JsonNode reused = watch.weft("2,048 GPUs, reused", scenario, options).result();
      JsonNode whole = watch.weft("2,048 GPUs, whole", scenario, options + " " + WHOLE).result();
      say(
          "With %s: %s and %s, and the time differs by %+.2f%%",
          options,
          reused.get("status").asText(),
          whole.get("status").asText(),
          100 * (reused.get("time_us").asDouble() / whole.get("time_us").asDouble() - 1));
    }
  }

  void million() throws IOException, InterruptedException {
    Measured run =
        watch.weft(
            "1,048,576 GPUs, 64 MiB",
            watch.example("colossus"),
            "--set cluster.gpus=1048576 --set workload.size=64MiB");
    say("A million GPUs take %.0f s and %.1f GiB", run.seconds(), run.gibibytes());
  }

  @FormatMethod
  static void say(String format, Object... values) {
    System.out.println("=> " + String.format(Locale.ROOT, format, values) + ".");
  }
}
