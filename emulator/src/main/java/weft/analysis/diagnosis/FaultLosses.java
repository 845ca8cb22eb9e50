package weft.analysis.diagnosis;

import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.event.FaultImpacts;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.topology.Topology;
import weft.units.Bytes;

/** The time that a run lost to its faults. A fault that delayed nothing has no cost. */
final class FaultLosses {
  private final Evidence run;
  private final Topology topology;

  /** For each GPU, its links at which a queue formed. */
  private final BitSet awaited = new BitSet();

  FaultLosses(Evidence run) {
    this.run = run;
    this.topology = run.topology();
    run.ports().stream()
        .filter(row -> row.peer() < topology.gpus() && row.maxQueueBytes() > 0)
        .forEach(row -> awaited.set(row.peer()));
  }

  /**
   * The loss to each fault in turn. {@code wirePs} is the time that the busiest GPU link needs when
   * healthy.
   */
  List<LostTime> losses(double wirePs) {
    Map<Integer, List<FaultImpacts.Impact>> impacts =
        run.impacts().stream().collect(Collectors.groupingBy(FaultImpacts.Impact::fault));
    return IntStream.range(0, run.scenario().faults().size())
        .mapToObj(number -> lossTo(number, impacts.getOrDefault(number, List.of()), wirePs))
        .toList();
  }

  /** The fault that has cut a link of this switch, or of this GPU's node, and so moved its load. */
  Optional<Fault> cutAt(int device) {
    return run.scenario().faults().stream()
        .filter(
            fault ->
                fault.type().cutsLinks() && !fault.type().killsGpus() && fault.atPs() < run.endPs())
        .filter(
            fault ->
                fault.target().cables().stream()
                    .anyMatch(
                        cable ->
                            isWith(device, cable.device())
                                || isWith(
                                    device, topology.plugged(cable.device(), cable.port()).peer())))
        .findFirst();
  }

  static Cause causeOf(Fault fault) {
    return switch (fault.type()) {
      case LINK_DOWN, LINK_FLAP -> Cause.FAILED_LINK;
      case SWITCH_DOWN, NODE_DOWN, GPU_DOWN -> Cause.FAILED_DEVICE;
      case LINK_DEGRADE -> Cause.SLOW_LINK;
      case GPU_SLOW, COOLING_DOWN -> Cause.SLOW_GPU;
      case LINK_ERRORS -> Cause.RETRANSMISSION;
      case PAUSE_STORM -> Cause.PFC_PAUSE_STORM;
    };
  }

  private boolean isWith(int device, int other) {
    return device == other
        || (Math.max(device, other) < topology.gpus()
            && topology.nodeOf(device) == topology.nodeOf(other));
  }

  private LostTime lossTo(int number, List<FaultImpacts.Impact> impacts, double wirePs) {
    Fault fault = run.scenario().faults().get(number);
    long lostBytes = impacts.stream().mapToLong(FaultImpacts.Impact::lostBytes).sum();
    long ps;
    String detail;
    Optional<Long> bookedPs = run.bookedDelaysPs().map(all -> all.get(number));
    if (fault.type().slowsLinks()) {
      ps =
          bookedPs.orElseGet(
              () ->
                  most(impacts, FaultImpacts.Impact::computeDelayPs)
                      + linkDelayPs(fault, impacts, wirePs));
      detail =
          String.format(
              Locale.ROOT,
              "at %.0f%% of its speed, its work took %s longer",
              100 * fault.level(),
              LostTime.time((double) ps));
    } else if (fault.type() == FaultType.PAUSE_STORM) {
      long stormPs = Math.min(fault.endPs(), run.endPs()) - Math.max(0, fault.atPs());
      // A direct network has no ports that could show it.
      boolean felt = run.ports().isEmpty() || fault.target().gpus().stream().anyMatch(awaited::get);
      ps = lostBytes > 0 ? run.outagesPs().get(number) : felt ? stormPs : 0;
      detail = "its pauses held up all that was behind them for " + LostTime.time((double) stormPs);
    } else if (fault.type() == FaultType.LINK_ERRORS) {
      ps =
          Math.min(
              run.outagesPs().get(number),
              run.counters().timeouts * run.scenario().recovery().timeout().ps()
                  + (long)
                      (run.counters().retransmittedBytes
                          * run.scenario().cluster().linkSpeed().psPerByte()));
      detail = "its errors lost " + new Bytes(lostBytes);
    } else {
      ps =
          run.stallCostsPs()
              .getOrDefault(
                  number,
                  bookedPs.orElse(
                      lostBytes > 0 && !fault.type().killsGpus()
                          ? run.outagesPs().get(number)
                          : 0));
      detail =
          new Bytes(lostBytes)
              + " were lost, and the job was not whole for "
              + LostTime.time((double) ps);
    }
    ps = run.stallCostsPs().getOrDefault(number, bookedPs.orElse(ps));
    boolean spreads = fault.type() == FaultType.PAUSE_STORM || fault.type().killsGpus();
    return new LostTime(
        causeOf(fault),
        fault.target().name(),
        spreads || struckTheLast(impacts) ? (double) ps : 0,
        detail);
  }

  /**
   * In a stepwise algorithm the delays on NVLink and on the fabric add up. A stream uses both at
   * once, so spare NVLink capacity can hide a fault.
   */
  private long linkDelayPs(Fault fault, List<FaultImpacts.Impact> impacts, double wirePs) {
    long fabricPs = most(impacts, FaultImpacts.Impact::fabricDelayPs);
    long scaleUpPs = most(impacts, FaultImpacts.Impact::scaleUpDelayPs);
    if (!run.streams()) {
      return fabricPs + scaleUpPs;
    }
    boolean lasts = fault.onsetPs() <= 0 && fault.endPs() >= run.endPs();
    return Math.max(
        fabricPs,
        lasts && scaleUpPs > 0 ? (long) (scaleUpPs / (1 - fault.level()) - wirePs) : scaleUpPs);
  }

  /**
   * True if the fault affected what ended last. The ranks of a job all wait for each other, but
   * flows are independent.
   */
  private boolean struckTheLast(List<FaultImpacts.Impact> impacts) {
    BitSet gpus = new BitSet();
    impacts.forEach(impact -> gpus.or(BitSet.valueOf(impact.gpus())));
    return run.lastFlow().map(flow -> gpus.get(flow.src()) && gpus.get(flow.dst())).orElse(true);
  }

  private static long most(
      List<FaultImpacts.Impact> impacts, ToLongFunction<FaultImpacts.Impact> figure) {
    return impacts.stream().mapToLong(figure).max().orElse(0);
  }
}
