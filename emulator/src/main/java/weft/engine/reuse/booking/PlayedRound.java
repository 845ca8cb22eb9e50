package weft.engine.reuse.booking;

import com.google.common.primitives.Ints;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.engine.path.CriticalPath;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Occurrence;
import weft.event.Hash;
import weft.trace.Task;
import weft.workload.progress.ProgressLog;

/** What happened in one round of a job. Its times count from the round's start. */
final class PlayedRound {
  /** What a GPU's work is booked as: one occurrence for each picosecond at full speed. */
  static final Occurrence COMPUTE = new Occurrence(Footprint.NONE, 0, Optional.empty());

  final RoundScripts scripts;

  /** The replicas that are played. */
  final int[] replicas;

  /** By stage and played replica: where its ranks stand at the end. */
  final List<List<ProgressLog.RankRow>> rows = new ArrayList<>();

  /** By stage: when each task of the last played replica ended. */
  final List<LongArrayList> taskEndsPs = new ArrayList<>();

  /** The timeline of the last played replica, if it is kept. */
  final ProgressLog spans = new ProgressLog();

  /**
   * By the position of a fault: what it added to operations and computations, whether or not the
   * round waited for them.
   */
  final Map<Integer, Double> delaysPs = new TreeMap<>();

  /** The excerpts that never ended. */
  final List<Occurrence.Observed> stuck = new ArrayList<>();

  /**
   * The excerpts that ran at their own time, and when they ended. Each covers all played replicas,
   * so a task has only its first.
   */
  final Map<Long, Map.Entry<Long, Occurrence.Observed>> transitions = new LinkedHashMap<>();

  /** Until it was over or, if it stalled, until the last thing moved. */
  long takenPs;

  private CriticalPath path = CriticalPath.of(List.of(), false);

  /** The contention on its critical path, until that has been audited. */
  final List<Contention> contention = new ArrayList<>();

  /** All contention within its job, on the path or not, until then. */
  final List<Contention> anyContention = new ArrayList<>();

  /** The time on that path of each kind of operation whose excerpts are in doubt. */
  final Map<Task, Double> inDoubtPs = new LinkedHashMap<>();

  /** The share of its time by which the audits find that it may be off. */
  double error;

  boolean stalled;
  long digest;

  private final List<Booked> entries = new ArrayList<>();
  private final Map<Occurrence, Double> totals = new LinkedHashMap<>();

  private record Booked(Occurrence what, long fromPs, long toPs, double amount) {}

  PlayedRound(RoundScripts scripts, int[] replicas) {
    this.scripts = scripts;
    this.replicas = replicas;
  }

  /** Books an amount of an occurrence, spread evenly between two times. */
  void book(Occurrence what, long fromPs, long toPs, double amount) {
    entries.add(new Booked(what, fromPs, toPs, amount));
    totals.merge(what, amount, Double::sum);
    digest +=
        Hash.of(what.observed().map(seen -> seen.report().counters().digest).orElse(0L), toPs);
  }

  /** The bytes of each port in the whole round. */
  Footprint footprint(PortIndex index) {
    Footprint.Builder sums = new Footprint.Builder(index);
    totals.forEach((what, amount) -> sums.add(what.footprint(), amount));
    return sums.build();
  }

  /** The contention on its path between jobs, or else within its own. */
  List<Contention> contention(boolean betweenJobs) {
    return contention.stream().filter(each -> each.betweenJobs() == betweenJobs).toList();
  }

  /** Works out its error, and lets go of what only audits need. */
  void closeAudit(Corrections withinJob, Optional<Corrections> betweenJobs) {
    error +=
        scripts.excerptError
            + contention.stream()
                    .mapToDouble(
                        each ->
                            each.lastedPs()
                                * (each.betweenJobs() ? betweenJobs.orElseThrow() : withinJob)
                                    .errorOf(each.kind()))
                    .sum()
                / Math.max(1, takenPs);
    contention.clear();
    anyContention.clear();
  }

  /** Adds all that it booked, so many times over. */
  void addTo(Map<Occurrence, Double> sums, double times) {
    totals.forEach((what, amount) -> sums.merge(what, amount * times, Double::sum));
  }

  /** Adds what it had booked by a time. */
  void addUntil(Map<Occurrence, Double> sums, long ps) {
    for (Booked entry : entries) {
      if (entry.fromPs < ps) {
        sums.merge(
            entry.what,
            entry.amount
                * Math.min(
                    1, (double) (ps - entry.fromPs) / Math.max(1, entry.toPs - entry.fromPs)),
            Double::sum);
      }
    }
  }

  /**
   * Where a rank stands at the end: as its own played replica does, or as the one that stands for
   * it.
   */
  ProgressLog.RankRow rowOf(int rank) {
    int playedIndex = Ints.indexOf(replicas, scripts.replicaOf(rank));
    return rows.get(rank / scripts.trace().width())
        .get(playedIndex < 0 ? replicas.length - 1 : playedIndex);
  }

  CriticalPath path() {
    return path;
  }

  /** Takes the step that ended last. */
  void endWith(@Nullable PathStep last) {
    path = CriticalPath.of(PathStep.legsTo(last), true);
    PathStep.upTo(last)
        .forEach(
            step -> {
              error +=
                  step.timing() == null
                      ? 0
                      : step.timing().error() * step.lengthPs() / Math.max(1, takenPs);
              if (step.contention() != null) {
                contention.add(step.contention());
              }
              if (step.timing() != null && step.timing().isInDoubt()) {
                inDoubtPs.merge(
                    step.timing().operation().kind(), (double) step.lengthPs(), Double::sum);
              }
            });
  }
}
