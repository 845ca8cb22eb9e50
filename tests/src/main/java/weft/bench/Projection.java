package weft.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import weft.bench.Stopwatch.Measured;
import weft.output.text.Table;

/**
 * What the whole Colossus run would take on many hosts, from runs on this one. A round lasts as
 * long as its busiest shard works, and then as long as the exchange takes.
 *
 * @param one the run on one thread; the others are on 2 JVMs, and on 64 shards in one JVM
 */
record Projection(Stopwatch watch, Measured one, Measured pair, Measured many) {
  static final int MANY_SHARDS = 64;
  private static final int CORES_PER_HOST = 8;

  /** Assumed: a data centre's network adds this to an exchange, and carries 10 Gb/s. */
  private static final double NETWORK_SECONDS = 100e-6;

  private static final double BYTES_PER_SECOND = 1.25e9;

  /**
   * A cluster that does next to nothing: how long it takes to form, and each of its rounds, and the
   * CPU time of one message.
   */
  private record Idle(double startSeconds, double roundSeconds, double messageSeconds) {}

  void print() throws IOException, InterruptedException {
    Idle two = idle();
    double peerSeconds = two.messageSeconds;
    double rounds = one.engine("rounds");
    double workSeconds = one.seconds() - two.startSeconds;
    BenchmarkSuite.say(
        "%.0f rounds of %.0f chunk-hops; %.1f s to start; an empty round takes %.0f us on 2 JVMs,"
            + " and %.0f us for each further peer",
        rounds,
        one.engine("chunk_hops") / rounds,
        two.startSeconds,
        1e6 * two.roundSeconds,
        1e6 * peerSeconds);
    // What the measured runs took beyond a perfect split, as when cores share their memory.
    double sharing =
        (many.seconds() - two.startSeconds)
            * Runtime.getRuntime().availableProcessors()
            / workSeconds;
    Table table =
        new Table(
            "hosts x cores",
            "busiest over mean",
            "work s",
            "exchanges s",
            "projected s",
            "speed-up");
    int[][] layouts = {
      {2, 1},
      {1, CORES_PER_HOST},
      {2, CORES_PER_HOST},
      {4, CORES_PER_HOST},
      {8, CORES_PER_HOST},
      {16, CORES_PER_HOST}
    };
    for (int[] layout : layouts) {
      int hosts = layout[0];
      int shards = hosts * layout[1];
      double imbalance = at(shards, imbalance(pair, 2), imbalance(many, MANY_SHARDS));
      double bytes = at(hosts, pair.engine("exchanged_bytes"), many.engine("exchanged_bytes"));
      double ownSeconds = workSeconds * Math.max(1, sharing) * imbalance / shards;
      double exchangeSeconds =
          hosts == 1
              ? 0
              : rounds * (two.roundSeconds + NETWORK_SECONDS + (hosts - 2) * peerSeconds)
                  + bytes / hosts / BYTES_PER_SECOND;
      double seconds = two.startSeconds + ownSeconds + exchangeSeconds;
      table.add(
          Stream.concat(
                  Stream.of(hosts + " x " + layout[1]),
                  DoubleStream.of(
                          imbalance, ownSeconds, exchangeSeconds, seconds, one.seconds() / seconds)
                      .mapToObj(figure -> String.format(Locale.ROOT, "%.2f", figure)))
              .toArray(String[]::new));
    }
    System.out.print("A projection, not a measurement:\n" + table);
    BenchmarkSuite.say(
        "Check its first row: 2 JVMs took %.1f s, and %.0f s of CPU time against %.0f s for one",
        pair.seconds(), pair.cpuSeconds(), one.cpuSeconds());
  }

  /**
   * Two runs of one flow on two JVMs, which differ only in their rounds. Each round has two
   * messages.
   */
  private Idle idle() throws IOException, InterruptedException {
    Path flow =
        watch.write(
            "flow.conf",
            "cluster { preset = fat-tree, gpus = 2 }, network.chunk = 32KiB, workload { type ="
                + " flows, pattern = incast }");
    String options = "--threads 1 --workers 2 --set workload.size=";
    Measured brief = watch.weft("one packet, 2 JVMs", flow, options + 1);
    Measured lasting = watch.weft("one flow, 2 JVMs", flow, options + "6GB");
    return new Idle(
        brief.seconds(),
        (lasting.seconds() - brief.seconds()) / lasting.engine("rounds"),
        (lasting.cpuSeconds() - brief.cpuSeconds()) / lasting.engine("rounds") / 2);
  }

  private static double imbalance(Measured run, int shards) throws IOException {
    return shards * run.engine("busiest_hops") / run.engine("chunk_hops");
  }

  /** A straight line over the logarithm of the parts, through the figures at 2 and 64. */
  private static double at(int parts, double atTwo, double atMany) {
    return atTwo
        + (atMany - atTwo)
            * (Integer.numberOfTrailingZeros(parts) - 1)
            / (Integer.numberOfTrailingZeros(MANY_SHARDS) - 1);
  }
}
