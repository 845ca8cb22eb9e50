package weft.engine.reuse;

import com.google.common.collect.Lists;
import java.util.List;
import weft.engine.core.ProgramAssignment;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.Hash;
import weft.event.TrafficCounters;
import weft.fault.Fault;

/** Enters in a shard's totals what the ranks of a stage would have done. */
final class Ledger {
  private final ProgramAssignment.ShardState shardState;
  private final TrafficCounters counters;
  private final int width;

  Ledger(ProgramAssignment.ShardState shardState, int width) {
    this.shardState = shardState;
    this.counters = shardState.context().counters();
    this.width = width;
  }

  void enterCompute(long fromPs, long toPs, double speed) {
    shardState
        .meters()
        .compute()
        .add(fromPs, toPs, (int) Math.round(BusyMeters.FULL_SPEED * speed * width));
  }

  /** One act, whose healthy excerpt stands for the whole stage and for all steps. */
  void enterTraffic(Timings.Steady healthy, long fromPs, long toPs) {
    Repertoire.ExcerptSize sample = healthy.sample();
    double times = (double) width / sample.places().cardinality() / sample.share();
    TrafficCounters one = healthy.outcome().counters();
    long bytes = Math.round(one.deliveredBytes * times);
    counters.sentBytes += bytes;
    counters.deliveredBytes += bytes;
    counters.pfcPauses += Math.round(one.pfcPauses * times);
    counters.ecnMarks += Math.round(one.ecnMarks * times);
    counters.maxQueueBytes = Math.max(counters.maxQueueBytes, one.maxQueueBytes);
    counters.digest += Hash.of(one.digest, toPs);
    healthy
        .outcome()
        .busyPs()
        .forEach((medium, ps) -> shardState.meters().of(medium).spread(fromPs, toPs, ps * times));
  }

  /** A stage's acts of one kind follow each other, as a port's chunks do. */
  void enterDelay(Fault fault, Act act, long ps) {
    shardState
        .context()
        .impacts()
        .delayLink(
            shardState.health().faults().indexOf(fault),
            act.stage(),
            act.kind() - Act.SENDS,
            false,
            ps);
  }

  /** What an excerpt lost, so many times over. */
  void enterLosses(Excerpt excerpt, Excerpt.Outcome outcome, double times) {
    TrafficCounters one = outcome.counters();
    long dropped = Math.round(one.droppedBytes * times);
    counters.sentBytes += dropped;
    counters.droppedBytes += dropped;
    counters.retransmittedBytes += Math.round(one.retransmittedBytes * times);
    counters.timeouts += Math.round(one.timeouts * times);
    counters.pfcWatchdogTrips += Math.round(one.pfcWatchdogTrips * times);
    List<Fault> listed = shardState.health().faults();
    for (FaultImpacts.Impact impact : outcome.impacts()) {
      Fault fault = excerpt.faults().get(impact.fault());
      boolean timed = listed.contains(fault);
      int position =
          timed ? listed.indexOf(fault) : Lists.transform(listed, Fault::settled).indexOf(fault);
      shardState
          .context()
          .impacts()
          .add(
              new FaultImpacts.Impact(
                  position,
                  Math.round(impact.lostBytes() * times),
                  impact.gpus(),
                  impact.openGaps(),
                  timed ? impact.recoveredPs() : 0,
                  0,
                  0,
                  0));
    }
    outcome.brokenConnections().forEach(shardState.context().impacts()::addBrokenConnection);
  }
}
