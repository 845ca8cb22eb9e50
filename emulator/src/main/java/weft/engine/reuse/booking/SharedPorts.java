package weft.engine.reuse.booking;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.engine.reuse.sharing.PortClasses;
import weft.engine.reuse.sharing.PortLoad;
import weft.engine.reuse.sharing.RateSolver;
import weft.engine.reuse.timing.JointProbe;
import weft.engine.reuse.timing.Timing;

/**
 * Gives all that is active on one clock its share of the ports, and tells each when its share
 * changes.
 */
final class SharedPorts {
  /** Up to so many rivals are solved at each change. */
  private static final int FEW_RIVALS = 16;

  /** More are solved at most once in this share of the time of their middling operation. */
  private static final double LEAST_GAP = 0.2;

  private final EventQueue eventQueue;
  private final PortClasses classes;
  private final Map<User, RateSolver.@Nullable Variable<User>> users = new LinkedHashMap<>();
  private RateSolver<User> solver = new RateSolver<>();
  private int version = -1;
  private boolean solveIsDue;
  private long nextSolvePs;
  private long solved;

  /** True after the classes have changed, until every user has been told its pace. */
  private boolean rebuilt;

  /** An operation, or the mean load of a job. */
  interface User {
    /** What it asks of the ports, at a pace. */
    JointProbe.Party at(double pace);

    /** The position of its job in the run. */
    int job();

    /** It is one of some parties, and has met the others on a full port. */
    default void onRivals(List<JointProbe.Party> parties, int own, boolean betweenJobs) {}

    /** It has its ports to itself. */
    default void onAlone() {}
  }

  /** A job whose rounds are not being played. */
  static class MeanLoad implements User {
    private final int job;
    private final Supplier<PortLoad> load;

    MeanLoad(int job, Supplier<PortLoad> load) {
      this.job = job;
      this.load = load;
    }

    @Override
    public JointProbe.Party at(double pace) {
      return new JointProbe.Party(null, Timing.Parts.ALL, load.get(), pace);
    }

    @Override
    public int job() {
      return job;
    }
  }

  SharedPorts(EventQueue eventQueue, PortClasses classes) {
    this.eventQueue = eventQueue;
    this.classes = classes;
  }

  /** The load of a user is not worked out until there is another. */
  void add(User user) {
    users.put(user, null);
    if (users.size() == 1) {
      return;
    }
    List<User> fresh =
        users.size() == 2
            ? users.keySet().stream().filter(each -> users.get(each) == null).toList()
            : List.of(user);
    fresh.forEach(each -> classes.include(each.at(1).load()));
    if (version != classes.version()) {
      version = classes.version();
      solver = new RateSolver<>();
      users.replaceAll((each, before) -> each.at(1).load().addTo(solver, each));
      rebuilt = true;
    } else {
      fresh.forEach(each -> users.put(each, each.at(1).load().addTo(solver, each)));
    }
    solveSoon();
  }

  /** The paces that it has found so far, which measures its work. */
  long solved() {
    return solved;
  }

  void remove(User user) {
    RateSolver.Variable<User> variable = users.remove(user);
    if (variable != null) {
      solver.remove(variable);
      solveSoon();
    }
  }

  /** Changes that come close together are solved together. */
  private void solveSoon() {
    if (!solveIsDue && (solver.isStale() || rebuilt)) {
      solveIsDue = true;
      if (eventQueue.nowPs() >= nextSolvePs) {
        eventQueue.last(this::solve);
      } else {
        eventQueue.at(nextSolvePs, this::solve);
      }
    }
  }

  private void solve() {
    solveIsDue = false;
    List<List<RateSolver.Variable<User>>> sets = solver.solve();
    if (rebuilt) {
      rebuilt = false;
      users.forEach(
          (user, variable) -> {
            if (variable == null || !variable.meetsRivals()) {
              user.onAlone();
            }
          });
    }
    for (List<RateSolver.Variable<User>> set : sets) {
      User first = set.get(0).owner();
      if (set.size() == 1) {
        first.onAlone();
        continue;
      }
      solved += set.size();
      List<JointProbe.Party> parties =
          set.stream().map(each -> each.owner().at(each.pace())).toList();
      if (set.size() > FEW_RIVALS) {
        double middlingPs = middlingPs(parties);
        nextSolvePs =
            eventQueue.nowPs()
                + (long) (LEAST_GAP * middlingPs * (1 - (double) FEW_RIVALS / set.size()));
      }
      boolean betweenJobs = set.stream().anyMatch(each -> each.owner().job() != first.job());
      for (int at = 0; at < set.size(); at++) {
        set.get(at).owner().onRivals(parties, at, betweenJobs);
      }
    }
  }

  private static double middlingPs(List<JointProbe.Party> parties) {
    double[] takenPs =
        parties.stream()
            .filter(party -> party.timing() != null)
            .mapToDouble(party -> party.load().periodPs() / party.pace())
            .sorted()
            .toArray();
    return takenPs.length == 0 ? 0 : takenPs[takenPs.length / 2];
  }
}
