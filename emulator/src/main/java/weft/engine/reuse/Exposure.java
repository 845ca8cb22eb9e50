package weft.engine.reuse;

import java.util.BitSet;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.topology.Link;
import weft.topology.Topology;
import weft.workload.core.TaskCost;

/** The GPUs whose traffic a fault can disturb, over their scale-up links and over the fabric. */
record Exposure(Fault fault, BitSet scaleUp, BitSet fabric) {

  static Exposure of(Topology topology, Fault fault) {
    Exposure exposure = new Exposure(fault, new BitSet(), new BitSet());
    BitSet seen = new BitSet();
    for (Cable cable : fault.target().cables()) {
      Link link = topology.plugged(cable.device(), cable.port());
      int lower = Math.min(cable.device(), link.peer());
      if (link.medium().isScaleUp()) {
        exposure.addDomain(topology, lower);
      } else if (topology.kind(cable.device()) == topology.kind(link.peer())) {
        // Between equals, routes cannot be told from the wiring.
        exposure.fabric.set(0, topology.gpus());
      } else {
        exposure.addBeneath(topology, lower, seen);
      }
    }
    return exposure;
  }

  boolean reaches(int gpu, TaskCost cost) {
    return (cost.overScaleUp() && scaleUp.get(gpu)) || (cost.overFabric() && fabric.get(gpu));
  }

  private void addDomain(Topology topology, int device) {
    if (topology.isDirect()) {
      scaleUp.set(0, topology.gpus());
    } else if (topology.isRouted()) {
      topology.nodeMates(topology.homeNode(device) * topology.gpusPerNode()).forEach(scaleUp::set);
    } else {
      scaleUp.set(device);
    }
  }

  private void addBeneath(Topology topology, int device, BitSet seen) {
    if (device < topology.gpus()) {
      fabric.set(device);
    } else if (!seen.get(device)) {
      seen.set(device);
      topology
          .links(device)
          .filter(link -> link.peer() < topology.first(topology.kind(device)))
          .forEach(link -> addBeneath(topology, link.peer(), seen));
    }
  }
}
