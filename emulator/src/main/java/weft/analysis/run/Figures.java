package weft.analysis.run;

import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.recovery.Attempt;
import weft.input.Words;
import weft.traffic.Operation;
import weft.traffic.Traffic;
import weft.workload.collective.CollectiveWorkload;
import weft.workload.core.ProgressLog;
import weft.workload.core.Workload;
import weft.workload.flow.FlowWorkload;
import weft.workload.nccl.NcclChoice;
import weft.workload.trace.TraceWorkload;
import weft.workload.training.TrainingReport;

/** What some ranks achieved of a workload. Each figure is absent for a workload of another kind. */
public record Figures(
    Workload workload, Attempt.Progress progress, int size, List<ProgressLog.RankRow> ranks) {
  public Result.@Nullable Collective collective() {
    return workload instanceof CollectiveWorkload own ? collective(own) : null;
  }

  public Result.@Nullable Flows flows(Supplier<Stream<ProgressLog.FlowRow>> rows) {
    return workload instanceof FlowWorkload own ? flowTimes(own.traffic(), rows) : null;
  }

  public Result.@Nullable TraceReport trace() {
    return workload instanceof TraceWorkload own && own.training().isEmpty()
        ? new Result.TraceReport(
            own.trace().ranks(),
            own.trace().tasks(),
            ranks.stream().mapToLong(ProgressLog.RankRow::finished).sum())
        : null;
  }

  public @Nullable TrainingReport training(double peakTflops, long endPs) {
    return workload instanceof TraceWorkload own
        ? own.training()
            .map(
                training ->
                    TrainingReport.of(
                        training, peakTflops, ranks.subList(0, training.layout().ranks()), endPs))
            .orElse(null)
        : null;
  }

  private Result.Collective collective(CollectiveWorkload own) {
    Operation op = own.spec().op();
    long bytes = own.spec().size().count();
    long finished = ranks.stream().mapToLong(ProgressLog.RankRow::finished).min().orElse(0);

    long count = progress.finishedBefore() + finished;
    String algorithm = own.plan().name();
    String protocol = own.plan().nccl().map(choice -> Words.of(choice.protocol())).orElse(null);
    Integer channels = own.plan().nccl().map(NcclChoice::channels).orElse(null);

    if (finished == 0) {
      return new Result.Collective(
          Words.of(op), bytes, algorithm, protocol, channels, size, count, null, null, null);
    }
    double meanUs =
        ranks.stream()
                .mapToDouble(
                    rank ->
                        (rank.finishedPs() - progress.beganPs())
                            / 1e6
                            / (progress.finishedBefore() + rank.finished()))
                .max()
                .orElse(0)
            - own.spec().compute().micros();
    double algbwGbs = meanUs > 0 ? bytes / meanUs / 1e3 : 0;
    return new Result.Collective(
        Words.of(op),
        bytes,
        algorithm,
        protocol,
        channels,
        size,
        count,
        rounded(meanUs),
        rounded(algbwGbs),
        rounded(algbwGbs * op.busFactor(size)));
  }

  private static Result.Flows flowTimes(
      Traffic traffic, Supplier<Stream<ProgressLog.FlowRow>> rows) {
    double[] us =
        rows.get().mapToDouble(flow -> (flow.endPs() - flow.startPs()) / 1e6).sorted().toArray();
    if (us.length == 0) {
      return new Result.Flows(0, null, null);
    }
    double[] rates =
        rows.get()
            .mapToDouble(
                flow -> (double) traffic.flow(flow.id()).bytes() / (flow.endPs() - flow.startPs()))
            .sorted()
            .toArray();
    double sum = Arrays.stream(rates).sum();
    double fairness =
        sum * sum / (rates.length * Arrays.stream(rates).map(rate -> rate * rate).sum());
    double mean = rounded(Arrays.stream(us).average().orElseThrow());
    return new Result.Flows(
        us.length,
        new Result.Spread(us[0], mean, percentile(us, 50), percentile(us, 99), us[us.length - 1]),
        rounded(fairness));
  }

  private static double percentile(double[] sorted, int percent) {
    return sorted[(int) (((long) sorted.length * percent + 99) / 100) - 1];
  }

  /** Six decimals of a microsecond are the clock's own resolution. */
  private static double rounded(double figure) {
    return Math.rint(figure * 1e6) / 1e6;
  }
}
