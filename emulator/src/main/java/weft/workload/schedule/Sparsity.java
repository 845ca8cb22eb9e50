package weft.workload.schedule;

/**
 * How much of a buffer is zero.
 *
 * @param density the share of a rank's blocks that are not
 * @param overlap the share of those that all ranks have in common; the rest fall at random
 */
public record Sparsity(double density, double overlap) {
  public static final Sparsity DENSE = new Sparsity(1, 0);

  /** The density of the sum over so many ranks. */
  public double ofSum(int ranks) {
    double common = density * overlap;
    return common >= 1 ? 1 : 1 - (1 - common) * Math.pow((1 - density) / (1 - common), ranks);
  }
}
