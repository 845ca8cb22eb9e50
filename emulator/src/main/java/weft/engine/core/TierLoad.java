package weft.engine.core;

/** The ports of one tier of links, summed. "Recent" means since the last sample. */
public final class TierLoad {
  /** As a fault names it, such as {@code leaf-spine}. */
  public String name = "";

  public long ports;
  public double wireBytes;
  public long pauses;
  public long marks;
  public long droppedBytes;

  /** The sum of the ports' recent utilisations. */
  public double busyPorts;

  public double peakUtilisation;

  /** The sum of the ports' longest recent queues. */
  public long queueBytes;

  public long peakQueueBytes;

  /** Ports that their peers hold back, and that have sent nothing recently. */
  public long stoppedPorts;

  /** Adds another shard's part of the tier. */
  public void add(TierLoad other) {
    name = other.name;
    ports += other.ports;
    wireBytes += other.wireBytes;
    pauses += other.pauses;
    marks += other.marks;
    droppedBytes += other.droppedBytes;
    busyPorts += other.busyPorts;
    peakUtilisation = Math.max(peakUtilisation, other.peakUtilisation);
    queueBytes += other.queueBytes;
    peakQueueBytes = Math.max(peakQueueBytes, other.peakQueueBytes);
    stoppedPorts += other.stoppedPorts;
  }

  /** Counts a port with its recent figures, and returns them as a cell of {@link PortFigure}s. */
  public long count(double utilisation, long queuedBytes, double recentPauses, double lostBytes) {
    ports++;
    busyPorts += utilisation;
    peakUtilisation = Math.max(peakUtilisation, utilisation);
    queueBytes += queuedBytes;
    peakQueueBytes = Math.max(peakQueueBytes, queuedBytes);
    return PortFigure.UTILISATION.pack(utilisation)
        | PortFigure.QUEUE.pack((double) queuedBytes)
        | PortFigure.PAUSES.pack(recentPauses)
        | PortFigure.DROPS.pack(lostBytes);
  }
}
