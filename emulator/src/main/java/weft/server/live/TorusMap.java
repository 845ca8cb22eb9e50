package weft.server.live;

import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import weft.engine.core.PortFigure;
import weft.topology.Lattice;
import weft.topology.Link;
import weft.topology.ScaleUpDomain;
import weft.topology.Slice;
import weft.topology.Topology;

/** The chips of a mesh or torus at their places, each with its link up every axis. */
public record TorusMap(Topology topology, FabricMap map) {
  /**
   * Columns with an entry for each chip, or for each of its three axes in turn.
   *
   * @param cubeSide 0 unless it is made of cubes, between which links are optical circuits
   * @param ports the port that leads up the axis; negative if there is none
   */
  public record Chips(
      int cubeSide,
      int[] gpus,
      int[] states,
      int[] places,
      int[] ports,
      double[] values,
      int[] linkStates) {}

  /** Empty unless the whole cluster is one lattice. */
  Optional<Chips> of(IntPredicate shown, PortFigure figure) {
    ScaleUpDomain domain = topology.domainOf(0);
    return domain
        .lattice()
        .filter(any -> topology.isDirect())
        .map(
            lattice -> {
              int[] ranks =
                  IntStream.range(0, lattice.ranks())
                      .filter(rank -> shown.test(domain.deviceAt(rank)))
                      .toArray();
              int[] gpus = IntStream.of(ranks).map(domain::deviceAt).toArray();
              int[] ports = new int[Lattice.DIMENSIONS * gpus.length];
              double[] values = new double[ports.length];
              int[] linkStates = new int[ports.length];
              for (int at = 0; at < ports.length; at++) {
                int gpu = gpus[at / Lattice.DIMENSIONS];
                int port = 2 * (at % Lattice.DIMENSIONS);
                Link link = domain.graph().link(ranks[at / Lattice.DIMENSIONS], port);
                ports[at] = link == null ? -1 : port;
                if (link != null) {
                  int peer = domain.deviceAt(link.peer());
                  values[at] =
                      Math.max(
                          map.figureOf(gpu, port, figure),
                          map.figureOf(peer, link.peerPort(), figure));
                  linkStates[at] =
                      Math.max(map.stateOf(gpu, port), map.stateOf(peer, link.peerPort()));
                }
              }
              return new Chips(
                  topology.slice().isPresent() ? Slice.CUBE_SIDE : 0,
                  gpus,
                  IntStream.of(gpus).map(map::stateOf).toArray(),
                  IntStream.of(ranks)
                      .flatMap(rank -> IntStream.of(lattice.placeOf(rank)))
                      .toArray(),
                  ports,
                  values,
                  linkStates);
            })
        .filter(chips -> chips.gpus.length > 0);
  }
}
