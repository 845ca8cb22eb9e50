package weft.bench;

import static weft.bench.BenchmarkSuite.say;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import weft.bench.Stopwatch.Measured;

/** What a chunk costs, and what threads and JVMs gain. {@code options} go to each Colossus run. */
record EngineBenchmarks(Stopwatch watch, String options) {

  /** No times are reused, but stripes take turns. */
  static final String WHOLE = " --set engine.whole-hops=1000000000000 ";

  void all(String commit) throws IOException, InterruptedException {
    slowLinks(commit);
    new ContentionBenchmarks(watch).allGathers(commit);
    congested();
    shards();
    scaling();
  }

  void slowLinks(String commit) throws IOException, InterruptedException {
    watch.against(
        commit,
        "1% slow links",
        watch.example("colossus"),
        options
            + WHOLE
            + "--set"
            + " faults=[{at=0,type=link-degrade,to=0.5,target{tier=leaf-spine,fraction=0.01}}]");
  }

  void congested() throws IOException, InterruptedException {
    Measured run =
        watch.weft(
            "ECMP and DCQCN",
            watch.example("colossus"),
            options + " --set network.routing=ecmp --set network.congestion-control=dcqcn");
    say(
        "It is %s after %.0f s and %.1f GiB",
        run.result().get("status").asText(), run.seconds(), run.gibibytes());
  }

  void shards() throws IOException, InterruptedException {
    String part = WHOLE + "--set cluster.gpus=4096 --threads ";
    Measured two = watch.weft("4,096 GPUs, 2 shards", watch.example("colossus"), part + 2);
    Measured many =
        watch.weft(
            "4,096 GPUs, 64 shards", watch.example("colossus"), part + Projection.MANY_SHARDS);
    say(
        "64 shards take %.2f times as long as 2, and the results %s",
        many.seconds() / two.seconds(), agreement(two, many));
  }

  void scaling() throws IOException, InterruptedException {
    Path colossus = watch.example("colossus");
    Measured one = watch.weft("whole, 1 thread", colossus, options + WHOLE + "--threads 1");
    Measured pair =
        watch.weft("whole, 2 JVMs", colossus, options + WHOLE + "--threads 1 --workers 2");
    Measured many =
        watch.weft(
            "whole, 64 shards", colossus, options + WHOLE + "--threads " + Projection.MANY_SHARDS);
    say(
        "2 JVMs are %.2f times as fast as one, and the results %s",
        one.seconds() / pair.seconds(), agreement(one, pair, many));
    new Projection(watch, one, pair, many).print();
  }

  private static String agreement(Measured... runs) throws IOException {
    Set<JsonNode> results = new HashSet<>();
    for (Measured run : runs) {
      results.add(run.outsideEngine());
    }
    return results.size() == 1 ? "are equal" : "DIFFER";
  }
}
