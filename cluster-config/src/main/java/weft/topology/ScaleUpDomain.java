package weft.topology;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One scale-up domain of a cluster: it maps the vertices of its graph to devices. */
public interface ScaleUpDomain {
  int OUTSIDE = -1;

  Graph graph();

  /** Present for a mesh or torus. */
  Optional<Lattice> lattice();

  /** {@link #OUTSIDE} for a device that is not in it. */
  int vertexOf(int device);

  int deviceAt(int vertex);

  /** The device's number for port 0 of the vertex. A GPU's NICs come before. */
  int firstPort(int vertex);

  /** The links on a shortest path between two of its GPUs, by their vertices. */
  default int hops(int src, int dst) {
    return lattice()
        .filter(Lattice::isWhole)
        .map(lattice -> lattice.distance(src, dst))
        .orElseGet(() -> (int) graph().distancesTo(dst)[src]);
  }

  /** A domain whose GPUs have consecutive numbers, and so have its switches. */
  record Consecutive(
      Graph graph, Optional<Lattice> lattice, int firstGpu, int firstSwitch, int nicPorts)
      implements ScaleUpDomain {
    @Override
    public int vertexOf(int device) {
      return device < firstSwitch ? device - firstGpu : device - firstSwitch + graph.gpus();
    }

    @Override
    public int deviceAt(int vertex) {
      return vertex < graph.gpus() ? firstGpu + vertex : firstSwitch + vertex - graph.gpus();
    }

    @Override
    public int firstPort(int vertex) {
      return vertex < graph.gpus() ? nicPorts : 0;
    }

    /** What a port of the graph is wired to, in the devices' own numbers. */
    public @Nullable Link link(int device, int port) {
      int vertex = vertexOf(device);
      Link link = graph.link(vertex, port - firstPort(vertex));
      return link == null
          ? null
          : new Link(
              deviceAt(link.peer()),
              link.peerPort() + firstPort(link.peer()),
              link.medium(),
              link.width());
    }
  }
}
