package weft.engine.reuse.booking;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import weft.engine.reuse.sharing.PortClasses;
import weft.engine.reuse.timing.Recorder;
import weft.units.Time;

/** The operations that are under way on one clock, and share the ports. */
final class RunningOperations {
  private final EventQueue eventQueue = new EventQueue();
  private final FaultCalendar calendar;
  private final SharedPorts ports;
  private final Optional<Corrections> betweenJobs;
  private final Set<OperationRun> runs = new LinkedHashSet<>();
  private final Map<TimedOperation, LastTransition> transitions = new HashMap<>();
  private long watchedPs = -1;

  private record LastTransition(
      List<Integer> faults, long startPs, Recorder.Transition transition) {}

  RunningOperations(
      FaultCalendar calendar, PortClasses classes, Optional<Corrections> betweenJobs) {
    ports = new SharedPorts(eventQueue, classes);
    this.betweenJobs = betweenJobs;
    this.calendar = calendar;
  }

  EventQueue eventQueue() {
    return eventQueue;
  }

  FaultCalendar calendar() {
    return calendar;
  }

  /**
   * The transition of an operation from a time on. Its last one serves again if every device knows
   * the same of the faults, at its start and its end.
   */
  Recorder.Transition transition(TimedOperation operation, List<Integer> faults, long startPs) {
    LastTransition last = transitions.get(operation);
    if (last != null && last.faults.equals(faults) && last.startPs <= startPs) {
      long movingPs = (long) (operation.healthy().longestPs() * last.transition.share());
      long endPs = last.transition.progressPs();
      if (calendar.isQuiet(faults, last.startPs, startPs + movingPs)
          && calendar.isQuiet(faults, last.startPs + endPs - movingPs, startPs + endPs)) {
        return last.transition;
      }
    }
    Recorder.Transition transition = operation.transition(calendar.faults(), faults, startPs);
    transitions.put(operation, new LastTransition(faults, startPs, transition));
    return transition;
  }

  SharedPorts ports() {
    return ports;
  }

  /** For contention between jobs; empty where a job is played alone. */
  Optional<Corrections> betweenJobs() {
    return betweenJobs;
  }

  void enter(OperationRun run) {
    runs.add(run);
    ports.add(run);
    watchFaults();
  }

  void leave(OperationRun run) {
    runs.remove(run);
    ports.remove(run);
  }

  private void watchFaults() {
    long changePs = calendar.nextChangePs(eventQueue.nowPs());
    if (changePs != watchedPs && changePs != Time.NEVER_PS) {
      watchedPs = changePs;
      eventQueue.at(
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
