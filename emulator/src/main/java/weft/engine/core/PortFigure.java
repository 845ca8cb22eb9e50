package weft.engine.core;

/** What one port did in an interval, packed into a long. Each figure saturates. */
public enum PortFigure {
  /** Bytes lost, in whole KiB. */
  DROPS(0, 18, 1_024_000),
  PAUSES(18, 13, 1_000),
  /** The longest queue, in bytes. */
  QUEUE(31, 22, 256_000),
  /** From 0 to 1. It is in the top bits, so a greater cell is a busier port. */
  UTILISATION(53, 10, 1);

  /** The cell of a port with no link. It is less than any other. */
  public static final long UNPLUGGED = -1;

  /** Set in the cell of a port whose bytes were only booked. No count of pauses reaches it. */
  public static final long NO_CHUNKS = PAUSES.mask << PAUSES.shift;

  private static final double PER_MILLE = 1000;

  private final int shift;
  private final long mask;
  private final long unit;

  PortFigure(int shift, int bits, long thousandthsPerStep) {
    this.shift = shift;
    this.mask = (1L << bits) - 1;
    this.unit = thousandthsPerStep;
  }

  /** This figure of a cell; negative if it was not measured. */
  public double of(long cell) {
    boolean unmeasured =
        cell == UNPLUGGED || ((this == QUEUE || this == PAUSES) && (cell & NO_CHUNKS) == NO_CHUNKS);
    return unmeasured ? -1 : (double) (cell >>> shift & mask) * unit / PER_MILLE;
  }

  /** A cell with only this figure. Any value above 0 is at least one step, so that it shows. */
  long pack(double value) {
    return value <= 0
        ? 0
        : Math.min(mask - 1, Math.max(1, (long) (value * PER_MILLE / unit + 0.5))) << shift;
  }
}
