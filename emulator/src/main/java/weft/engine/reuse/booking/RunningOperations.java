package weft.engine.reuse.booking;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.engine.reuse.timing.Recorder;
import weft.units.Time;

/**
 * The operations that are going at their recorded pace on one clock. Those that share ports slow
 * each other.
 */
final class RunningOperations {
  private final Agenda agenda = new Agenda();
  private final FaultCalendar calendar;
  private final List<OperationRun> runs = new ArrayList<>();
  private final Map<TimedOperation, LastPassage> passages = new HashMap<>();
  private long watchedPs = -1;

  private record LastPassage(List<Integer> faults, long startPs, Recorder.Passage passage) {}

  RunningOperations(FaultCalendar calendar) {
    this.calendar = calendar;
  }

  Agenda agenda() {
    return agenda;
  }

  FaultCalendar calendar() {
    return calendar;
  }

  /**
   * The passage of an operation from a time on. Its last one serves again if every device knows the
   * same of the faults, at its start and its end.
   */
  Recorder.Passage passage(TimedOperation operation, List<Integer> faults, long startPs) {
    LastPassage last = passages.get(operation);
    if (last != null && last.faults.equals(faults) && last.startPs <= startPs) {
      long movingPs = (long) (operation.healthy().longestPs() * last.passage.share());
      long endPs = last.passage.progressPs();
      if (calendar.isQuiet(faults, last.startPs, startPs + movingPs)
          && calendar.isQuiet(faults, last.startPs + endPs - movingPs, startPs + endPs)) {
        return last.passage;
      }
    }
    Recorder.Passage passage = operation.passage(calendar.faults(), faults, startPs);
    passages.put(operation, new LastPassage(faults, startPs, passage));
    return passage;
  }

  void enter(OperationRun run) {
    for (OperationRun other : runs) {
      run.meet(other);
      if (other.meet(run)) {
        other.replan();
      }
    }
    runs.add(run);
    run.replan();
    watchFaults();
  }

  void leave(OperationRun run) {
    runs.remove(run);
    for (OperationRun other : runs) {
      if (other.forget(run)) {
        other.replan();
      }
    }
  }

  private void watchFaults() {
    long changePs = calendar.nextChangePs(agenda.nowPs());
    if (changePs != watchedPs && changePs != Time.NEVER_PS) {
      watchedPs = changePs;
      agenda.at(
          changePs,
          () -> {
            List.copyOf(runs).forEach(OperationRun::onChange);
            if (!runs.isEmpty()) {
              watchFaults();
            }
          });
    }
  }
}
