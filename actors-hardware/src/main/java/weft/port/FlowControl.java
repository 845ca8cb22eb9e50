package weft.port;

/**
 * How a switch input keeps its sender from overflowing it. A chunk counts from when its head
 * arrives until its head leaves, so one that cuts through takes no room.
 */
public interface FlowControl {
  /** The most that can wait from one input. What comes on top is dropped. */
  long capacityBytes();

  /** A chunk from this input has to wait. */
  void onEnqueue(Port ingress);

  /** A chunk from this input is leaving, whether or not it waited. */
  void onDeparture(Port ingress, int wireBytes);
}
