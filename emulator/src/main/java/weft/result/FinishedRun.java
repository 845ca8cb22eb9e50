package weft.result;

import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.cluster.Outcome;
import weft.device.ChunkSizes;
import weft.engine.PortRow;
import weft.engine.ShardReport;
import weft.event.Tally;
import weft.input.Words;
import weft.plan.RunPlan;
import weft.scenario.Operation;
import weft.units.Time;
import weft.workload.CollectiveWorkload;
import weft.workload.FlowWorkload;
import weft.workload.Journal.FlowRow;
import weft.workload.Journal.RankRow;

/**
 * A run that has ended, with its shards' reports put together in an order that no partition
 * changes.
 */
public record FinishedRun(RunPlan plan, Outcome outcome, int jvms, int threads, Duration wallTime) {
  private static final int NAMED_GPUS = 4;

  public Result result() {
    Tally tally = new Tally();
    outcome.reports().forEach(report -> tally.add(report.tally()));
    List<RankRow> ranks = ranks();
    List<RankRow> unfinished = ranks.stream().filter(rank -> !rank.done()).toList();
    long timePs = ranks.stream().mapToLong(RankRow::finishedPs).max().orElse(0);
    String status = Result.COMPLETED;
    String reason = null;
    if (!unfinished.isEmpty() && outcome.cancelledAtPs().isPresent()) {
      timePs = outcome.cancelledAtPs().getAsLong();
      status = Result.CANCELLED;
      reason =
          "The run was stopped at "
              + new Time(timePs)
              + ", before "
              + names(unfinished)
              + " had finished.";
    } else if (!unfinished.isEmpty()) {
      status = tally.droppedBytes > 0 ? Result.FAILED : Result.DEADLOCK;
      reason = "Nothing moves any more, and " + names(unfinished) + " had not finished.";
    }
    ChunkSizes chunks = plan.chunks();
    return new Result(
        Result.FORMAT,
        status,
        reason,
        plan.topology().gpus(),
        new Time(timePs).micros(),
        String.format("%016x", tally.digest),
        new Result.Payload(tally.sentBytes, tally.deliveredBytes, tally.droppedBytes, 0),
        new Result.Network(
            chunks.fabricBytes(),
            plan.scenario().cluster().nvlink().isPresent() ? chunks.nvlinkBytes() : null,
            tally.pfcPauses,
            0,
            tally.maxQueueBytes),
        plan.workload() instanceof CollectiveWorkload collective
            ? collective(collective, ranks)
            : null,
        plan.workload() instanceof FlowWorkload ? flowTimes() : null,
        new Result.Engine(
            tally.chunkHops,
            wallTime.toMillis() / 1e3,
            jvms,
            threads,
            outcome.reports().stream().mapToInt(ShardReport::actors).sum()));
  }

  List<RankRow> ranks() {
    return outcome.reports().stream()
        .flatMap(report -> report.ranks().stream())
        .sorted(Comparator.comparingInt(RankRow::gpu))
        .toList();
  }

  /** The finished flows, in the order of their ids. */
  public Stream<FlowRow> flows() {
    return unorderedFlows().sorted(Comparator.comparingLong(FlowRow::id));
  }

  Stream<PortRow> ports() {
    return outcome.reports().stream()
        .flatMap(report -> PortRow.unpack(report.ports()))
        .sorted(Comparator.comparingInt(PortRow::device).thenComparingInt(PortRow::port));
  }

  private Stream<FlowRow> unorderedFlows() {
    return outcome.reports().stream().flatMap(report -> FlowRow.unpack(report.flows()));
  }

  private Result.Collective collective(CollectiveWorkload workload, List<RankRow> ranks) {
    Operation op = workload.spec().op();
    long bytes = workload.spec().size().count();
    long count = ranks.stream().mapToLong(RankRow::finished).min().orElse(0);
    String algorithm = Words.of(workload.algorithm());
    if (count == 0) {
      return new Result.Collective(Words.of(op), bytes, algorithm, 0, null, null, null);
    }
    double meanUs =
        ranks.stream()
            .mapToDouble(rank -> rank.finishedPs() / 1e6 / rank.finished())
            .max()
            .orElse(0);
    double algbwGbs = meanUs > 0 ? bytes / meanUs / 1e3 : 0;
    return new Result.Collective(
        Words.of(op),
        bytes,
        algorithm,
        count,
        rounded(meanUs),
        rounded(algbwGbs),
        rounded(algbwGbs * op.busFactor(ranks.size())));
  }

  private Result.Flows flowTimes() {
    double[] us =
        unorderedFlows()
            .mapToDouble(flow -> (flow.endPs() - flow.startPs()) / 1e6)
            .sorted()
            .toArray();
    if (us.length == 0) {
      return new Result.Flows(0, null);
    }
    double mean = rounded(Arrays.stream(us).average().orElseThrow());
    return new Result.Flows(
        us.length,
        new Result.Spread(us[0], mean, percentile(us, 50), percentile(us, 99), us[us.length - 1]));
  }

  private static double percentile(double[] sorted, int percent) {
    return sorted[(int) (((long) sorted.length * percent + 99) / 100) - 1];
  }

  /** Six decimals of a microsecond are the clock's own resolution. */
  private static double rounded(double figure) {
    return Math.rint(figure * 1e6) / 1e6;
  }

  private String names(List<RankRow> ranks) {
    String named =
        ranks.stream()
            .limit(NAMED_GPUS)
            .map(rank -> plan.topology().name(rank.gpu()))
            .collect(Collectors.joining(", "));
    return ranks.size() <= NAMED_GPUS
        ? named
        : named + " and " + Words.count(ranks.size() - NAMED_GPUS) + " more";
  }
}
