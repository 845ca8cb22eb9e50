package weft.engine.recovery;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.function.IntConsumer;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Topology;

/** Which GPUs a job could still use at a time. */
public final class UsableGpus {
  private UsableGpus() {}

  /** The live GPUs of the largest connected part of the cluster. */
  public static BitSet at(Scenario scenario, HealthTimeline health, long ps) {
    Topology topology = scenario.cluster().topology();
    BitSet seen = new BitSet();
    BitSet largest = new BitSet();
    for (int gpu = 0; gpu < topology.gpus(); gpu++) {
      if (!seen.get(gpu) && usable(health, gpu, ps)) {
        BitSet part = partOf(gpu, scenario, health, ps, seen);
        largest = part.cardinality() > largest.cardinality() ? part : largest;
      }
    }
    return largest;
  }

  private static BitSet partOf(
      int start, Scenario scenario, HealthTimeline health, long ps, BitSet seen) {
    Topology topology = scenario.cluster().topology();
    boolean neighboursHelp =
        !topology.isDirect() && (scenario.recovery().nicBypass() || topology.nodes() == 1);
    BitSet gpus = new BitSet();
    Deque<Integer> queue = new ArrayDeque<>();
    IntConsumer visit =
        device -> {
          if (!seen.get(device) && (device >= topology.gpus() || usable(health, device, ps))) {
            seen.set(device);
            queue.add(device);
          }
        };
    visit.accept(start);
    while (!queue.isEmpty()) {
      int device = queue.remove();
      if (device < topology.gpus()) {
        gpus.set(device);
        if (neighboursHelp) {
          topology.nodeMates(device).forEach(visit);
        }
      }
      for (int port = topology.ports(device) - 1; port >= 0; port--) {
        Link link = topology.link(device, port);
        if (link != null
            && joinsNodes(topology, device, link)
            && !health.avoided(device, port, ps, ps)) {
          visit.accept(link.peer());
        }
      }
    }
    return gpus;
  }

  private static boolean joinsNodes(Topology topology, int device, Link link) {
    boolean toSharedNic =
        link.medium() == Medium.PCIE && Math.max(device, link.peer()) < topology.gpus();
    return topology.isDirect()
        || link.medium() == Medium.FABRIC
        || link.medium() == Medium.LONG_HAUL
        || toSharedNic;
  }

  private static boolean usable(HealthTimeline health, int gpu, long ps) {
    return !health.gpuDown(gpu, ps)
        && !health.gpuDrained(gpu, ps)
        && !health.sendsPauseStorm(gpu, ps);
  }
}
