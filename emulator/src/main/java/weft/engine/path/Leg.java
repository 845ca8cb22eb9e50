package weft.engine.path;

/** A stretch of the critical path, at the device whose computation or message it is. */
public record Leg(int device, long fromPs, long toPs, Blame blame) {
  public long lengthPs() {
    return toPs - fromPs;
  }
}
