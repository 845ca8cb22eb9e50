package weft.experiment.calibration;

/** What a real machine took. */
public record Measurement(CollectiveCase collective, double timeUs) {
  /** From this size on, bandwidth and not latency sets the time. */
  public static final long LARGE_BYTES = 64 << 20;

  public boolean isLarge() {
    return collective.bytes() >= LARGE_BYTES;
  }

  /** By what share an emulated time is too long. */
  public double error(double emulatedUs) {
    return emulatedUs / timeUs - 1;
  }
}
