package weft.workload.core;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.trace.Trace;

/**
 * The rounds that one attempt at a job goes through: its steps, with a checkpoint after every so
 * many.
 *
 * @param steps {@link #FOREVER} if they never end
 */
public record RoundSchedule(Trace step, long steps, Optional<Checkpoints> checkpoints) {
  public static final long FOREVER = Long.MAX_VALUE;

  /**
   * What the ranks do to save their state, and after how many steps. It is complete {@code
   * backgroundSteps} later.
   */
  public record Checkpoints(Trace trace, long everySteps, long backgroundSteps) {}

  public long rounds() {
    return steps == FOREVER ? FOREVER : steps + steps / everySteps();
  }

  /** Whether the round of this number, from 0, is a checkpoint. */
  public boolean saves(long round) {
    return round % (everySteps() + 1) == everySteps();
  }

  public Trace traceOf(long round) {
    return saves(round) ? checkpoints.orElseThrow().trace() : step;
  }

  /** The step's trace, and the checkpoint's if there is one. */
  public List<Trace> traces() {
    return Stream.concat(Stream.of(step), checkpoints.map(Checkpoints::trace).stream()).toList();
  }

  /** How many rounds in a row, from this one on, have the same trace. */
  public long alikeFrom(long round) {
    return saves(round) ? 1 : Math.min(rounds() - round, everySteps() - round % (everySteps() + 1));
  }

  /** The steps among so many first rounds. */
  public long stepsIn(long rounds) {
    return rounds - rounds / (everySteps() + 1);
  }

  /** The steps of an attempt that the next need not do again. */
  public long keptSteps(EndedAttempt attempt) {
    return attempt.saved()
        ? stepsIn(attempt.rounds())
        : everySteps()
            * Math.min(
                attempt.rounds() / (everySteps() + 1),
                Math.max(
                        0,
                        stepsIn(attempt.rounds())
                            - checkpoints.map(Checkpoints::backgroundSteps).orElse(0L))
                    / everySteps());
  }

  private long everySteps() {
    return checkpoints.map(Checkpoints::everySteps).orElse(FOREVER - 1);
  }

  /** The rounds after which it repeats: one step, or the steps up to a checkpoint and that. */
  public long cycleRounds() {
    return checkpoints.isPresent() && everySteps() < steps ? everySteps() + 1 : 1;
  }

  /** How many rounds of a cycle have a trace. */
  public long timesInCycle(Trace trace) {
    return trace.equals(step) ? Math.max(1, cycleRounds() - 1) : Math.min(1, cycleRounds() - 1);
  }

  /** Its whole cycles; {@link #FOREVER} if they never end. */
  public long cycles() {
    return steps == FOREVER ? FOREVER : cycleRounds() == 1 ? steps : rounds() / cycleRounds();
  }
}
