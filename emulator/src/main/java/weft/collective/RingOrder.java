package weft.collective;

/**
 * The order of the ranks in one channel's ring. It visits each node once, and crosses to the next
 * on one rail, so it stays below the spines where it can. Channels use different rails.
 */
final class RingOrder {
  private final int[] rankAt;
  private final int[] positionOf;

  RingOrder(Request request, int channel) {
    rankAt = new int[request.ranks()];
    positionOf = new int[request.ranks()];
    int nodes = request.nodes();
    int position = 0;
    for (int node = 0; node < nodes; node++) {
      int size = request.ranksIn(node);
      int entry = exitRail(request, channel, (node + nodes - 1) % nodes) % size;
      int exit = exitRail(request, channel, node) % size;
      exit = exit == entry ? (entry + size - 1) % size : exit;
      for (int i = 0; i < size; i++) {
        int local = (entry + i) % size;
        if (local != exit) {
          rankAt[position++] = node * request.width() + local;
        }
      }
      rankAt[position++] = node * request.width() + exit;
    }
    for (int i = 0; i < rankAt.length; i++) {
      positionOf[rankAt[i]] = i;
    }
  }

  /**
   * A GPU has one NIC, and a ring leaves a node by another GPU than it came in by. So successive
   * nodes alternate between two rails, and an odd count of nodes needs a third to close the ring.
   */
  private static int exitRail(Request request, int channel, int node) {
    boolean closesOddRing = node == request.nodes() - 1 && node % 2 == 0;
    return (channel + (closesOddRing ? 2 : node % 2)) % request.width();
  }

  int positionOf(int rank) {
    return positionOf[rank];
  }

  /** The rank {@code distance} places further round the ring. */
  int after(int rank, int distance) {
    return rankAt[Math.floorMod(positionOf[rank] + distance, rankAt.length)];
  }
}
