package weft.measure;

/** What a real machine took. */
public record Measurement(Case of, double timeUs) {
  /** From this size on, bandwidth and not latency sets the time. */
  public static final long LARGE_BYTES = 64 << 20;

  public boolean isLarge() {
    return of.bytes() >= LARGE_BYTES;
  }

  /** By what share an emulated time is too long. */
  public double error(double emulatedUs) {
    return emulatedUs / timeUs - 1;
  }
}
