package weft.engine.reuse;

import com.google.common.primitives.Doubles;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.event.Hash;
import weft.fault.Fault;
import weft.scenario.spec.RecoverySpec;
import weft.units.Time;

/** How long each act takes when nothing runs beside it, from its excerpts. */
final class Timings {
  private static final double ROUNDING = 1e-9;

  private final Repertoire repertoire;
  private final Studio studio;
  private final Ledger ledger;
  private final RecoverySpec recovery;
  private final Map<Act, List<Exposure>> threats = new HashMap<>();
  private final Map<List<Object>, Steady> steadies = new HashMap<>();
  private int slowestTeam = -1;

  /** An act while no fault comes or goes: its whole time, and its longest excerpt. */
  record Steady(
      Repertoire.ExcerptSize sample, double takenPs, Excerpt excerpt, Excerpt.Outcome outcome) {}

  Timings(Repertoire repertoire, Studio studio, Ledger ledger, RecoverySpec recovery) {
    this.repertoire = repertoire;
    this.studio = studio;
    this.ledger = ledger;
    this.recovery = recovery;
  }

  /** Takes this shard's turns at the excerpts that the run is sure to need. */
  void prepare() {
    for (Act act : repertoire.acts()) {
      List<Exposure> lasting =
          threats(act).stream().filter(each -> each.fault().atPs() < 0).toList();
      Stream.of(List.<Exposure>of(), lasting)
          .distinct()
          .flatMap(state -> repertoire.sample(act, state).excerpts(settled(state)).stream())
          .forEach(studio::offer);
    }
  }

  /**
   * The share of its time in which an act loads its links. Lost data and pauses leave them idle.
   */
  double duty(Act act, double takenPs) {
    return threats(act).stream().allMatch(each -> each.fault().type().slowsLinks())
        ? 1
        : Math.min(1, healthy(act).takenPs() / takenPs);
  }

  Steady healthy(Act act) {
    return steady(act, List.of());
  }

  /**
   * Infinite if it never ends. Wherever a fault comes or goes, or routes have yet to follow, that
   * stretch is emulated at its own time. Losses are entered at once.
   */
  double takenPs(Act act, long startPs) {
    double ps = 0;
    double left = 1;
    while (left > ROUNDING && Double.isFinite(ps)) {
      long nowPs = startPs + (long) ps;
      long calmPs =
          threats(act).stream()
              .mapToLong(each -> calmUntilPs(each.fault(), nowPs))
              .min()
              .orElse(Time.NEVER_PS);
      if (calmPs > nowPs) {
        Steady steady =
            steady(
                act, threats(act).stream().filter(each -> each.fault().activeAt(nowPs)).toList());
        double fits = (double) (calmPs - nowPs) / steady.takenPs();
        double excerpt = healthy(act).sample().share();
        double calm =
            calmPs == Time.NEVER_PS || fits >= left
                ? left
                : Math.min(fits - excerpt / 2, left - excerpt);
        if (calm > 0) {
          ledger.enterLosses(steady.excerpt(), steady.outcome(), calm / steady.sample().share());
          ps += calm * steady.takenPs();
          left -= calm;
        }
      }
      if (left > ROUNDING && Double.isFinite(ps)) {
        Steady rough = unsettled(act, startPs + (long) ps);
        double surplus = Math.max(0, rough.sample().share() - left);
        double healthyPs = healthy(act).takenPs();
        ps +=
            surplus == 0
                ? rough.takenPs()
                : Math.max(left * healthyPs, rough.takenPs() - surplus * healthyPs);
        left -= rough.sample().share();
      }
    }
    blame(act, startPs, ps);
    return ps;
  }

  /** What an act took beyond its healthy time goes to the slowest part that it met. */
  private void blame(Act act, long startPs, double takenPs) {
    threats(act).stream()
        .map(Exposure::fault)
        .filter(
            fault ->
                fault.type().slowsLinks()
                    && fault.onsetPs() < startPs + takenPs
                    && fault.endPs() > startPs)
        .filter(fault -> Double.isFinite(takenPs))
        .min(Comparator.comparingDouble(Fault::level))
        .ifPresent(
            fault -> ledger.enterDelay(fault, act, (long) (takenPs - healthy(act).takenPs())));
  }

  /** One excerpt under the faults as they are listed; its time is not scaled to the whole act. */
  private Steady unsettled(Act act, long startPs) {
    List<Exposure> open =
        threats(act).stream()
            .filter(each -> each.fault().endPs() > startPs - recovery.convergedAfterPs())
            .toList();
    Repertoire.ExcerptSize sample = repertoire.sample(act, open);
    Excerpt excerpt =
        sample.excerpt(sample.steps(), open.stream().map(Exposure::fault).toList(), startPs);
    Excerpt.Outcome outcome = studio.outcomeOf(excerpt);
    ledger.enterLosses(excerpt, outcome, 1);
    return new Steady(sample, awaitedPs(act, open, sample, outcome), excerpt, outcome);
  }

  /** The steps of a ring are all alike, so those left out take what the later ones took. */
  private Steady steady(Act act, List<Exposure> state) {
    return steadies.computeIfAbsent(
        List.of(act, state),
        key -> {
          Repertoire.ExcerptSize sample = repertoire.sample(act, state);
          List<Excerpt> excerpts = sample.excerpts(settled(state));
          Excerpt.Outcome longer = studio.outcomeOf(excerpts.get(0));
          double ps = awaitedPs(act, state, sample, longer);
          if (excerpts.size() > 1 && Double.isFinite(ps)) {
            double gainedPs = ps - studio.outcomeOf(excerpts.get(1)).takenPs().get(0);
            int gainedSteps = sample.steps() - excerpts.get(1).parts().get(0).steps();
            ps += Math.max(0, gainedPs) / gainedSteps * (sample.wholeSteps() - sample.steps());
          }
          return new Steady(sample, ps, excerpts.get(0), longer);
        });
  }

  /**
   * A collective is over with its last rank. But each team has a pipeline of its own, and no team
   * has the worst path at every stage, so a send takes what it takes the team that is slowest in
   * all.
   */
  private double awaitedPs(
      Act act, List<Exposure> state, Repertoire.ExcerptSize sample, Excerpt.Outcome outcome) {
    double lastPs = outcome.takenPs().get(0);
    if (act.kind() != Act.SENDS || Double.isInfinite(lastPs)) {
      return lastPs;
    }
    return IntStream.concat(IntStream.of(slowestTeam()), repertoire.teams(act, state))
        .mapToDouble(team -> teamPs(act, sample, outcome, team))
        .max()
        .orElseThrow();
  }

  private int slowestTeam() {
    if (slowestTeam < 0) {
      double[] sumsPs = new double[repertoire.teams()];
      for (Act act : repertoire.acts()) {
        if (act.kind() == Act.SENDS) {
          Repertoire.ExcerptSize sample = repertoire.sample(act, List.of());
          Excerpt.Outcome outcome = studio.outcomeOf(sample.excerpts(List.of()).get(0));
          Arrays.setAll(
              sumsPs,
              team -> sumsPs[team] + repertoire.count(act) * teamPs(act, sample, outcome, team));
        }
      }
      slowestTeam = Doubles.indexOf(sumsPs, Doubles.max(sumsPs));
    }
    return slowestTeam;
  }

  /**
   * Stages that share an excerpt would not share its luck with hashes, so each reads it shifted.
   */
  private double teamPs(Act act, Repertoire.ExcerptSize sample, Excerpt.Outcome outcome, int team) {
    int shift = act.equals(sample.act()) ? 0 : (int) Hash.of(act.stage(), act.target());
    return outcome.teamsPs().get(Math.floorMod((long) team + shift, repertoire.teams()));
  }

  private List<Exposure> threats(Act act) {
    return threats.computeIfAbsent(act, repertoire::threats);
  }

  private long calmUntilPs(Fault fault, long nowPs) {
    long settlingPs =
        fault.type().cutsLinks() ? recovery.convergedAfterPs() : recovery.detection().ps();
    return Math.max(nowPs, fault.nextChangePs(nowPs - settlingPs));
  }

  private static List<Fault> settled(List<Exposure> state) {
    return state.stream().map(each -> each.fault().settled()).toList();
  }
}
