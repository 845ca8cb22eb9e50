package weft.workload.training;

import com.google.common.math.LongMath;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.units.Time;
import weft.workload.core.RoundSchedule;

/**
 * When a training job saves its state, and how.
 *
 * @param time for how long a checkpoint stops the job; empty if every rank writes its share to a
 *     storage server
 * @param backgroundPs how much later it is complete
 */
record CheckpointPolicy(long everySteps, Optional<Time> time, long backgroundPs) {
  private static final int HOST_STREAM = 1;

  RoundSchedule.Checkpoints of(Training training, Trace step) {
    int ranks = training.layout().ranks();
    Task save =
        time.<Task>map(stated -> new Task.Compute(stated.ps(), HOST_STREAM))
            .orElseGet(() -> new Task.Store((long) Math.ceil(training.checkpointBytes() / ranks)));
    Script script = new Script();
    script.add("checkpoint", save);
    return new RoundSchedule.Checkpoints(
        Trace.ofStages(ranks, List.of(script), List.of()),
        everySteps,
        LongMath.divide(
            backgroundPs,
            step.scripts().stream().mapToLong(Script::gpuPs).reduce(1, Math::max),
            RoundingMode.UP));
  }
}
