package weft.analysis.result;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadBlock;

/** The parts of a {@link Result} that analysis and further runs fill in. */
final class ResultDraft {
  @Nullable List<Double> timeRangeUs;
  WorkloadBlock workload;
  List<Result.FaultReport> faults;
  @Nullable Double idealUs;
  @Nullable List<Finding> diagnosis;
  Result.@Nullable Baseline baseline;
  @Nullable List<Trial> tried;
  @Nullable List<String> warnings;
  Result.Engine engine;
  private final Result base;

  ResultDraft(Result base) {
    this.base = base;
    timeRangeUs = base.timeRangeUs();
    workload = base.workload();
    faults = base.faults();
    idealUs = base.idealUs();
    diagnosis = base.diagnosis();
    baseline = base.baseline();
    tried = base.tried();
    warnings = base.warnings();
    engine = base.engine();
  }

  Result result() {
    return new Result(
        base.format(),
        base.status(),
        base.reason(),
        base.gpus(),
        base.timeUs(),
        timeRangeUs,
        base.digest(),
        base.bytes(),
        base.network(),
        workload,
        faults,
        base.restarts(),
        base.reconfigurations(),
        base.phases(),
        base.energy(),
        base.deadlockCycle(),
        idealUs,
        diagnosis,
        baseline,
        tried,
        warnings,
        engine);
  }
}
