package weft.result;

import java.util.Objects;
import weft.input.Words;
import weft.scenario.NetworkSpec;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.units.Bytes;
import weft.units.Time;

/** A result, for a person to read. */
public final class Summary {
  private Summary() {}

  public static String of(Scenario scenario, Result result) {
    NetworkSpec network = scenario.network();
    Lines lines =
        new Lines()
            .add(
                "Cluster",
                "%s, %,d GPU%s; %s, %s",
                scenario.cluster().preset(),
                result.gpus(),
                result.gpus() == 1 ? "" : "s",
                Words.of(network.flowControl()),
                Words.of(network.routing()));
    Result.Collective collective = result.collective();
    if (collective != null) {
      lines.add(
          "Workload",
          "%s of %s, %s",
          collective.op(),
          new Bytes(collective.sizeBytes()),
          collective.algorithm());
    } else if (scenario.workload() instanceof WorkloadSpec.Flows flows) {
      long count = flows.traffic().flowCount();
      lines.add("Workload", "%s, %,d flow%s", flows.label(), count, count == 1 ? "" : "s");
    }
    lines.add("Status", "%s after %s", result.status(), Time.ofMicros(result.timeUs()));
    if (result.reason() != null) {
      lines.add("Reason", "%s", result.reason());
    }
    addFigures(lines, result);
    Result.Engine engine = result.engine();
    return lines
        .add(
            "Payload",
            "%s delivered, %s dropped",
            new Bytes(result.bytes().delivered()),
            new Bytes(result.bytes().dropped()))
        .add(
            "Congestion",
            "%,d PFC pauses, longest queue %s",
            result.network().pfcPauses(),
            new Bytes(result.network().maxQueueBytes()))
        .add(
            "Engine",
            "%,d actors, %,d chunk-hops (%s chunks), %.1f s on %d x %d JVMs x threads",
            engine.actors(),
            engine.chunkHops(),
            new Bytes(result.network().chunkBytes()),
            engine.wallS(),
            engine.jvms(),
            engine.threads())
        .add("Digest", "%s", result.digest())
        .toString();
  }

  private static void addFigures(Lines lines, Result result) {
    Result.Collective collective = result.collective();
    if (collective != null && collective.timeUs() != null) {
      lines.add(
          "Time",
          "%s%s",
          Time.ofMicros(collective.timeUs()),
          collective.count() > 1 ? ", the mean of " + Words.count(collective.count()) : "");
      lines.add(
          "Bandwidth",
          "busbw %.2f GB/s, algbw %.2f GB/s",
          Objects.requireNonNull(collective.busbwGbs()),
          Objects.requireNonNull(collective.algbwGbs()));
    }
    Result.Spread fct = result.flows() == null ? null : result.flows().fctUs();
    if (fct != null) {
      lines.add(
          "Flow times",
          "min %s, mean %s, p50 %s, p99 %s, max %s",
          Time.ofMicros(fct.min()),
          Time.ofMicros(fct.mean()),
          Time.ofMicros(fct.p50()),
          Time.ofMicros(fct.p99()),
          Time.ofMicros(fct.max()));
    }
  }
}
