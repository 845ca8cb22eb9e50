package weft.traffic;

import java.util.Locale;
import java.util.stream.Stream;
import weft.input.BadValueException;
import weft.input.Words;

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

  /** Whether it is made of plain sends and receives. */
  public boolean isPointToPoint() {
    return this == ALL_TO_ALL || this == SEND_RECV;
  }

  /** Reads any usual spelling: {@code all-reduce}, {@code AllReduce}, {@code all_reduce_perf}. */
  public static Operation named(String text) {
    String letters =
        text.toLowerCase(Locale.ROOT).replaceFirst("_perf$", "").replaceAll("[-_ ]", "");
    return Stream.of(values())
        .filter(op -> Words.of(op).replace("-", "").equals(letters))
        .findFirst()
        .orElseThrow(
            () ->
                new BadValueException(
                    Words.notOneOf(text, Stream.of(values()).map(Operation::testName).toList())));
  }

  /** Its name in nccl-tests. */
  public String testName() {
    return Words.of(this).replace("-", isPointToPoint() ? "" : "_");
  }

  /** Whether data comes from one rank alone, or goes to one alone. */
  public boolean hasRoot() {
    return this == BROADCAST || this == REDUCE;
  }
}
