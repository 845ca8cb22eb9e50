package weft.engine.core;

import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;
import weft.event.Event;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.topology.Link;
import weft.topology.Topology;
import weft.units.Time;

/**
 * Wakes a shard's ports when their links change, and again when their switches detect it. It looks
 * only one round ahead, so an injected fault acts exactly like one that the scenario listed.
 */
final class FaultScheduler {
  private final Topology topology;
  private final HealthTimeline health;
  private long rewirePs = Time.NEVER_PS;
  private final long detectionPs;
  private final IntPredicate local;
  private final Queue<Due> due = new PriorityQueue<>();

  private record Due(long atPs, Fault fault) implements Comparable<Due> {
    @Override
    public int compareTo(Due other) {
      return Long.compare(atPs, other.atPs);
    }
  }

  FaultScheduler(Topology topology, HealthTimeline health, long detectionPs, IntPredicate local) {
    this.health = health;
    this.topology = topology;
    this.detectionPs = detectionPs;
    this.local = local;
  }

  /** Follows these faults from a time on. */
  void set(List<Fault> faults, long fromPs) {
    due.clear();
    followCircuits(fromPs - 1);
    for (Fault fault : faults) {
      if (fromPs == 0 && fault.atPs() < 0) {
        due.add(new Due(0, fault));
      } else {
        follow(fault, fromPs - 1);
      }
    }
  }

  long nextPs() {
    return Math.min(rewirePs, due.isEmpty() ? Time.NEVER_PS : due.element().atPs());
  }

  /**
   * Schedules an event for each port that changes before {@code endPs}, in the order of time and
   * port.
   */
  void scheduleUntil(long endPs, Outbox.Sink sink) {
    for (long atPs = nextPs(); atPs < endPs; atPs = nextPs()) {
      if (atPs == rewirePs) {
        topology
            .opticalTier()
            .orElseThrow()
            .devices()
            .filter(local)
            .forEach(
                device ->
                    sink.accept(rewirePs, device, Window.ENGINE, Event.of(Event.REWIRE, 0, 0)));
        followCircuits(atPs);
      }
      LongStream.Builder ports = LongStream.builder();
      while (nextPs() == atPs) {
        Fault fault = due.remove().fault();
        for (Cable cable : fault.target().cables()) {
          Link link = topology.plugged(cable.device(), cable.port());
          ports.add((long) cable.device() << 32 | cable.port());
          ports.add((long) link.peer() << 32 | link.peerPort());
        }
        follow(fault, atPs);
      }
      for (long port :
          ports
              .build()
              .filter(end -> local.test((int) (end >>> 32)))
              .sorted()
              .distinct()
              .toArray()) {
        sink.accept(
            atPs, (int) (port >>> 32), Window.ENGINE, Event.of(Event.HEALTH, (int) port, 0));
      }
    }
  }

  private void followCircuits(long afterPs) {
    rewirePs =
        health.circuits().map(circuits -> circuits.nextMovePs(afterPs)).orElse(Time.NEVER_PS);
  }

  private void follow(Fault fault, long afterPs) {
    long noticedPs = fault.nextChangePs(afterPs - detectionPs);
    if (noticedPs != Time.NEVER_PS) {
      due.add(new Due(Math.min(fault.nextChangePs(afterPs), noticedPs + detectionPs), fault));
    }
  }
}
