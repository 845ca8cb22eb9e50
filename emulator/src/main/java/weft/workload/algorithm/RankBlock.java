package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.List;
import weft.workload.schedule.Span;

/**
 * Consecutive ranks, {@code width} in each of some nodes, among which a span is cut into equal
 * parts. The cut is the one that halving arrives at: first by rail, then by node, nearest first.
 */
record RankBlock(int firstRank, int width, int nodes) {
  int size() {
    return width * nodes;
  }

  boolean has(int rank) {
    return rank >= firstRank && rank < firstRank + size();
  }

  int railOf(int rank) {
    return (rank - firstRank) % width;
  }

  int nodeOf(int rank) {
    return (rank - firstRank) / width;
  }

  int partOf(int rank) {
    return railOf(rank) * nodes + shuffle(nodeOf(rank));
  }

  int holderOf(int part) {
    return firstRank + shuffle(part % nodes) * width + part / nodes;
  }

  Span share(int rank, Span span) {
    return span.part(partOf(rank), size());
  }

  /** The times that the nodes can be halved; their count must be a power of two. */
  int halvings() {
    return Integer.numberOfTrailingZeros(nodes);
  }

  /**
   * Reverses the bits, which is its own inverse. Other counts than powers of two keep their order.
   */
  private int shuffle(int node) {
    return nodes > 1 && Integer.bitCount(nodes) == 1
        ? Integer.reverse(node) >>> (32 - halvings())
        : node;
  }

  /**
   * Cuts the ranks into blocks whose node counts are powers of two, largest first, and a last
   * part-filled node.
   */
  static List<RankBlock> cover(int ranks, int width) {
    List<RankBlock> blocks = new ArrayList<>();
    int first = 0;
    while (first < ranks) {
      int left = ranks - first;
      RankBlock block =
          left < width
              ? new RankBlock(first, left, 1)
              : new RankBlock(first, width, Integer.highestOneBit(left / width));
      blocks.add(block);
      first += block.size();
    }
    return List.copyOf(blocks);
  }

  static RankBlock containing(int rank, List<RankBlock> blocks) {
    int index = 0;
    while (!blocks.get(index).has(rank)) {
      index++;
    }
    return blocks.get(index);
  }
}
