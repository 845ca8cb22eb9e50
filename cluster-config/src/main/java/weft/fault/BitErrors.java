package weft.fault;

/**
 * What wrong bits do to a link with Reed-Solomon correction, RS(544, 514). Errors are taken to be
 * independent.
 */
public final class BitErrors {
  private static final int SYMBOL_BITS = 10;
  private static final int SYMBOLS = 544;
  private static final int CORRECTED_SYMBOLS = 15;

  /** The data of one codeword. A link retries whole codewords. */
  private static final int FRAME_BITS = 514 * SYMBOL_BITS;

  private BitErrors() {}

  /** The rate of single errors that spoils as many codewords as a raw rate leaves uncorrected. */
  public static double afterCorrection(double rawRate) {
    double symbol = anyWrong(rawRate, SYMBOL_BITS);
    double term = StrictMath.pow(1 - symbol, SYMBOLS);
    double correctable = 0;
    double lost = 0;
    for (int wrong = 0; wrong <= SYMBOLS; wrong++) {
      correctable += wrong <= CORRECTED_SYMBOLS ? term : 0;
      lost += wrong <= CORRECTED_SYMBOLS ? 0 : term;
      term *= (SYMBOLS - wrong) / (wrong + 1.0) * symbol / (1 - symbol);
    }
    // Each sum is exact only while it is the smaller.
    return Math.min(
        rawRate,
        -(correctable < 0.5 ? StrictMath.log(correctable) : StrictMath.log1p(-lost)) / FRAME_BITS);
  }

  /** The share of packets of a size that are spoilt. */
  public static double packetLoss(double rate, long packetBytes) {
    return anyWrong(rate, (double) Byte.SIZE * packetBytes);
  }

  /**
   * The share of its speed that a link keeps if it sends everything again from each spoilt codeword
   * on.
   */
  public static double speedWithRetry(double rate, long roundTripBytes) {
    double spoilt = anyWrong(rate, FRAME_BITS);
    return (1 - spoilt) / (1 + spoilt * Byte.SIZE * roundTripBytes / FRAME_BITS);
  }

  private static double anyWrong(double rate, double bits) {
    return -StrictMath.expm1(bits * StrictMath.log1p(-rate));
  }
}
