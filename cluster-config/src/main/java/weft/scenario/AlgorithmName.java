package weft.scenario;

/** The collective algorithms that a scenario can ask for. */
public enum AlgorithmName {
  RING,
  TREE,
  HALVING_DOUBLING,
  HIERARCHICAL
}
