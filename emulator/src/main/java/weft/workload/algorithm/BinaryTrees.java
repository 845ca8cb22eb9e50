package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.List;

/**
 * Two binary trees over nodes 1 to {@code count}, both rooted at node 0. A node that has children
 * in one is a leaf in the other (Sanders, Speck and Träff, 2009).
 */
record BinaryTrees(int count) {
  static final int NONE = -1;

  int parent(int tree, int node) {
    if (node == 0) {
      return NONE;
    }
    // In an in-order numbering, a label's lowest set bit is its height.
    int label = labelOf(tree, node);
    if (label == Integer.highestOneBit(count)) {
      return 0;
    }
    do {
      int height = Integer.lowestOneBit(label);
      label += (label & 2 * height) == 0 ? height : -height;
    } while (label > count);
    return nodeOf(tree, label);
  }

  List<Integer> children(int tree, int node) {
    if (node == 0) {
      return count == 0 ? List.of() : List.of(nodeOf(tree, Integer.highestOneBit(count)));
    }
    int label = labelOf(tree, node);
    int reach = Integer.lowestOneBit(label) / 2;
    List<Integer> children = new ArrayList<>();
    if (reach > 0) {
      children.add(nodeOf(tree, label - reach));
    }
    while (label + reach > count) {
      reach /= 2;
    }
    if (reach > 0) {
      children.add(nodeOf(tree, label + reach));
    }
    return children;
  }

  /** Levels below node 0. */
  int depth() {
    return 32 - Integer.numberOfLeadingZeros(count);
  }

  /** The second tree is the first, moved along by one node. */
  private int labelOf(int tree, int node) {
    return (node - 1 + tree) % count + 1;
  }

  private int nodeOf(int tree, int label) {
    return Math.floorMod(label - 1 - tree, count) + 1;
  }
}
