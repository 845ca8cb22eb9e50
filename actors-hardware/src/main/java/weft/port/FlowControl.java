package weft.port;

/**
 * How a switch keeps its buffer from overflowing. A chunk counts from when its head arrives until
 * its head leaves, so one that cuts through takes no room.
 */
public interface FlowControl {
  /** Whether there is room for a chunk that has to wait. */
  boolean admits(PortLane ingress, PortLane egress, int wireBytes);

  /** A chunk from this input has begun to wait. */
  default void onEnqueue(PortLane ingress) {}

  /** A chunk from this input is leaving the switch or being dropped, whether or not it waited. */
  default void onDeparture(PortLane ingress, int wireBytes) {}
}
