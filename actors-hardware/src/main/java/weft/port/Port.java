package weft.port;

/** The counters of one port, as reports and congestion markers see them. */
public record Port(Ports ports, int row) {

  public int device() {
    return ports.device(row);
  }

  /** Its number at its device. */
  public int index() {
    return ports.index(row);
  }

  public int peer() {
    return ports.peer(row);
  }

  /** How long these bytes keep the wire busy. */
  public long timePs(double wireBytes) {
    return ports.timePs(row, wireBytes);
  }

  public long sentWireBytes() {
    return ports.get(row, PortField.SENT_WIRE_BYTES);
  }

  /** The bytes that have left by {@code ps}, which must not be before the last chunk began. */
  public long leftWireBytes(long ps) {
    return ps >= busyUntilPs()
        ? sentWireBytes()
        : Math.max(0, sentWireBytes() - (long) ((busyUntilPs() - ps) / ports.psPerByte(row)));
  }

  /** When its last chunk had left. */
  public long busyUntilPs() {
    return ports.busyUntilPs(row);
  }

  /** As {@link Ports#healthyBusyPs}. */
  public long healthyBusyPs() {
    return ports.healthyBusyPs(row);
  }

  /** How long it has sent while other chunks waited. */
  public long contendedPs() {
    return ports.details(row).contendedPs;
  }

  /** As {@link Ports#stoppedPs}. */
  public long stoppedPs() {
    return ports.stoppedPs(row);
  }

  /** Whether its peer holds its highest lane back. */
  public boolean isStopped() {
    return !ports.permitted(row);
  }

  public long maxQueueBytes() {
    PortDetails details = ports.details(row);
    return Math.max(details.earlierQueueBytes, details.recentQueueBytes);
  }

  /** The longest queue since this was last called. */
  public long takeRecentQueueBytes() {
    long bytes = ports.details(row).recentQueueBytes;
    if (bytes > 0) {
      PortDetails details = ports.ownDetails(row);
      details.earlierQueueBytes = maxQueueBytes();
      details.recentQueueBytes = ports.portQueuedBytes(row);
    }
    return bytes;
  }

  /** Adds the queue's length to the meter, up to a time. */
  public void meterQueue(long untilPs) {
    long queuedBytes = ports.portQueuedBytes(row);
    if (queuedBytes > 0) {
      ports.meterQueue(row, ports.ownDetails(row), queuedBytes, untilPs);
    }
  }

  public long marks() {
    return ports.details(row).marks;
  }

  public void countMarks(long packets) {
    ports.ownDetails(row).marks += packets;
  }

  public long droppedBytes() {
    return ports.details(row).droppedBytes;
  }

  public long pausesReceived() {
    return ports.details(row).pausesReceived;
  }
}
