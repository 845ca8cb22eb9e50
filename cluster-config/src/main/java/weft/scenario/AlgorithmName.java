package weft.scenario;

/** The collective algorithms that a scenario can ask for. */
public enum AlgorithmName {
  RING,
  TREE,
  HALVING_DOUBLING,
  HIERARCHICAL,
  /** NVSwitches reduce and multicast. */
  NVLS,
  /** The same in each node, and a double binary tree along each rail. */
  NVLS_TREE,
  /** InfiniBand switches reduce along each rail. */
  SHARP,
  /** Ethernet switches do, a small packet at a time. */
  SWITCHML,
  /** Only blocks that are not zero are sent. */
  SPARSE
}
