package weft.experiment.campaign;

import com.google.common.collect.ContiguousSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.FailureLog;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/**
 * The failures of one history, in order: those that the scenario or its log lists, or else drawn
 * ones.
 */
final class Failures {
  private final CampaignSpec spec;
  private final int gpusPerNode;
  private final int gpusPerRack;
  private final SplittableRandom random;
  private final Deque<Map.Entry<Double, Failure>> listed = new ArrayDeque<>();
  private final boolean draws;
  private double drawnS;

  /** {@code gpus} are those that it takes out until its repair. */
  record Failure(CampaignSpec.Component component, List<Integer> gpus, double repairS) {}

  Failures(Scenario scenario, CampaignSpec spec, SplittableRandom random) {
    this.spec = spec;
    this.random = random;
    gpusPerNode = scenario.cluster().topology().gpusPerNode();
    gpusPerRack = gpusPerNode * scenario.cluster().nodesPerRack();
    listedIn(scenario)
        .forEach(
            fault -> listed.add(Map.entry(Time.seconds((double) fault.atPs()), failureOf(fault))));
    spec.log().ifPresent(this::add);
    draws = listed.isEmpty();
    drawnS = draws ? gapS() : Double.POSITIVE_INFINITY;
  }

  /** The faults that were not there before the scenario began, in order. */
  static List<Fault> listedIn(Scenario scenario) {
    return scenario.faults().stream()
        .filter(fault -> fault.atPs() >= 0)
        .sorted(Comparator.comparingLong(Fault::atPs))
        .toList();
  }

  /** Drawn failures strike only hardware that works. */
  boolean areDrawn() {
    return draws;
  }

  double nextS() {
    return listed.isEmpty() ? drawnS : listed.element().getKey();
  }

  /** Takes the next failure. A drawn one strikes a GPU of those that are {@code held}. */
  Failure take(BitSet held) {
    if (!draws) {
      return listed.remove().getValue();
    }
    drawnS += gapS();
    CampaignSpec.FailureRate rate = drawRate();
    int gpu = held.nextSetBit(random.nextInt(held.length()));
    int width =
        switch (rate.component().damage()) {
          case NODE -> gpusPerNode;
          case RACK -> gpusPerRack;
          default -> 0;
        };
    int first = gpu - gpu % Math.max(1, width);
    return new Failure(
        rate.component(), ContiguousSet.closedOpen(first, first + width).asList(), rate.repairS());
  }

  private Failure failureOf(Fault fault) {
    return new Failure(
        fault.type() == FaultType.GPU_DOWN
            ? CampaignSpec.Component.GPU
            : fault.target().gpus().size() > gpusPerNode
                ? CampaignSpec.Component.RACK
                : CampaignSpec.Component.HOST,
        fault.target().gpus(),
        fault.endPs() == Time.NEVER_PS
            ? Double.POSITIVE_INFINITY
            : Time.seconds((double) (fault.endPs() - fault.atPs())));
  }

  /** Anonymous hosts are dealt from the seed. */
  private void add(FailureLog log) {
    List<Integer> places = new ArrayList<>(ContiguousSet.closedOpen(0, log.hosts()));
    Collections.shuffle(places, new Random(random.nextLong()));
    for (FailureLog.Outage outage : log.outages()) {
      int first = places.get(outage.host()) * log.gpusEach();
      listed.add(
          Map.entry(
              outage.startS(),
              new Failure(
                  CampaignSpec.Component.HOST,
                  log.namedGpus().isEmpty()
                      ? ContiguousSet.closedOpen(first, first + log.gpusEach()).asList()
                      : log.namedGpus().get(outage.host()),
                  outage.endS() - outage.startS())));
    }
  }

  private double gapS() {
    return random.nextExponential() / spec.failuresPerS();
  }

  private CampaignSpec.FailureRate drawRate() {
    double draw = random.nextDouble() * spec.failuresPerS();
    for (CampaignSpec.FailureRate failure : spec.failureRates()) {
      draw -= failure.perS();
      if (draw < 0) {
        return failure;
      }
    }
    return Collections.max(
        spec.failureRates(), Comparator.comparingDouble(CampaignSpec.FailureRate::perS));
  }
}
