package weft.workload.collective;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.units.Bytes;
import weft.units.Time;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.nccl.NcclChoice;
import weft.workload.progress.ProgressLog;

/**
 * The {@code collective} block of a result. Times and bandwidths are of one operation, and null if
 * none finished.
 */
@JsonRootName("collective")
public record CollectiveReport(
    String op,
    long sizeBytes,
    String algorithm,
    @Nullable String protocol,
    @Nullable Integer channels,
    int ranks,
    long count,
    @Nullable Double timeUs,
    @Nullable Double algbwGbs,
    @Nullable Double busbwGbs)
    implements WorkloadReport {
  static CollectiveReport of(
      CollectiveSpec spec, CollectivePlan plan, long finishedBefore, WorkloadOutcome outcome) {
    long bytes = spec.size().count();
    int ranks = outcome.gpus().size();
    long finished = finishedByAll(outcome);
    Optional<Double> meanUs =
        finished == 0
            ? Optional.empty()
            : Optional.of(slowestMeanUs(finishedBefore, outcome) - spec.compute().micros());
    Optional<Double> algbwGbs = meanUs.map(us -> us > 0 ? bytes / us / 1e3 : 0);
    return new CollectiveReport(
        Words.of(spec.op()),
        bytes,
        plan.name(),
        plan.nccl().map(choice -> Words.of(choice.protocol())).orElse(null),
        plan.nccl().map(NcclChoice::channels).orElse(null),
        ranks,
        finishedBefore + finished,
        meanUs.map(WorkloadReport::rounded).orElse(null),
        algbwGbs.map(WorkloadReport::rounded).orElse(null),
        algbwGbs.map(gbs -> WorkloadReport.rounded(gbs * spec.op().busFactor(ranks))).orElse(null));
  }

  static long finishedByAll(WorkloadOutcome outcome) {
    return outcome.ranks().stream().mapToLong(ProgressLog.RankRow::finished).min().orElse(0);
  }

  @Override
  public Optional<String> description() {
    return Optional.of(
        op
            + " of "
            + new Bytes(sizeBytes)
            + ", "
            + algorithm
            + (protocol == null ? "" : "; protocol " + protocol + ", channels " + channels));
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    if (timeUs == null || busbwGbs == null || algbwGbs == null) {
      return List.of();
    }
    return List.of(
        Map.entry(
            "Time",
            Time.ofMicros(timeUs) + (count > 1 ? ", the mean of " + Words.count(count) : "")),
        Map.entry(
            "Bandwidth",
            String.format(Locale.ROOT, "busbw %.2f GB/s, algbw %.2f GB/s", busbwGbs, algbwGbs)));
  }

  @Override
  public Optional<OperationMeans> operationMeans() {
    return Optional.of(new OperationMeans(timeUs, busbwGbs));
  }

  @Override
  public Optional<WorkDone> workDone() {
    return Optional.of(new WorkDone(count, Optional.empty()));
  }

  @Override
  public double stepS(double runS) {
    return runS / count;
  }

  private static double slowestMeanUs(long finishedBefore, WorkloadOutcome outcome) {
    return outcome.ranks().stream()
        .mapToDouble(
            rank ->
                (rank.finishedPs() - outcome.beganPs()) / 1e6 / (finishedBefore + rank.finished()))
        .max()
        .orElse(0);
  }
}
