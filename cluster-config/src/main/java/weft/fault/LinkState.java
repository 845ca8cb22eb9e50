package weft.fault;

/**
 * What a link can do at one time.
 *
 * @param speed the share of its rate that is left; 0 when it is down
 * @param errorRate per packet
 * @param storm whether the NIC on it sends pauses without end
 * @param drained whether routes keep clear of it
 * @param fault the position of the fault that is most to blame
 */
public record LinkState(double speed, double errorRate, boolean storm, boolean drained, int fault) {
  public static final LinkState HEALTHY = new LinkState(1, 0, false, false, Fault.NONE);

  public boolean down() {
    return speed == 0;
  }

  /** The state of this link and another in a row, as on the two sides of an OCS. */
  public LinkState then(LinkState next) {
    return new LinkState(
        Math.min(speed, next.speed),
        errorRate + (1 - errorRate) * next.errorRate,
        storm,
        drained || next.drained,
        fault == Fault.NONE || next.speed < speed ? next.fault : fault);
  }
}
