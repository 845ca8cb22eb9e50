package weft.port;

import weft.fault.Fault;

/**
 * How a switch keeps its buffer from overflowing. A chunk counts from when its head arrives until
 * its head leaves, so one that cuts through takes no room.
 */
public interface FlowControl {
  /** Whether there is room for a chunk that has to wait. */
  boolean admits(Ports ports, int ingress, int egress, int wireBytes);

  /** Whether there is room for a header that overtakes data. */
  default boolean admitsAhead(Ports ports, int output) {
    return true;
  }

  /** Disposes of a chunk for which there is no room. */
  default void onOverflow(Ports ports, int ingress, int egress, int chunk) {
    int output = ports.portOf(egress);
    ports.drop(output, chunk, ports.down(output) ? ports.fault(output) : Fault.NONE);
  }

  /** A chunk from this input has begun to wait. */
  default void onEnqueue(Ports ports, int ingress, int wireBytes) {}

  /** It has ceased to wait. */
  default void onDequeue(Ports ports, int ingress, int wireBytes) {}

  /** A chunk from this input is leaving the switch or being dropped, whether or not it waited. */
  default void onDeparture(Ports ports, int ingress, int wireBytes) {}
}
