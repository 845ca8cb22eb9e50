package weft.scenario;

/** The collective operations. Broadcast and reduce have rank 0 as their root. */
public enum Operation {
  ALL_REDUCE,
  ALL_GATHER,
  REDUCE_SCATTER,
  BROADCAST,
  REDUCE,
  ALL_TO_ALL,
  SEND_RECV;

  /** Bus bandwidth over algorithm bandwidth, as nccl-tests defines it. */
  public double busFactor(int ranks) {
    double others = (ranks - 1.0) / ranks;
    return switch (this) {
      case ALL_REDUCE -> 2 * others;
      case ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL -> others;
      case BROADCAST, REDUCE, SEND_RECV -> 1;
    };
  }
}
