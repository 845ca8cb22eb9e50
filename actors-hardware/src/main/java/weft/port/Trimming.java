package weft.port;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.RandomStream;
import weft.fault.Fault;

/**
 * Ultra Ethernet's switch: a chunk that finds its queue full loses its payload, and its headers go
 * ahead to tell the receiver.
 */
public final class Trimming extends TailDrop {
  private static final int HEADER_BYTES = 64;

  /** Headers may queue up to this many times the limit for data. */
  private static final int HEADER_QUEUES = 2;

  private final RandomStream random;

  public Trimming(SwitchBuffer buffer, long seed) {
    super(buffer);
    random = new RandomStream(seed);
  }

  /** The limit covers the packet that is leaving and the one that arrives. */
  @Override
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return ports.queuedBytes(egress) + 2L * Math.min(wireBytes, ports.model(egress).mtuBytes())
        <= buffer.limitBytes();
  }

  @Override
  public boolean admitsAhead(Ports ports, int output) {
    return ports.aheadBytes(output) <= HEADER_QUEUES * buffer.limitBytes();
  }

  @Override
  public void onOverflow(Ports ports, int ingress, int egress, int chunk) {
    int output = ports.portOf(egress);
    ChunkPool chunks = ports.chunks;
    if (ports.down(output) || chunks.has(chunk, ChunkField.ANSWER)) {
      super.onOverflow(ports, ingress, egress, chunk);
      return;
    }
    // Half of the time the last in the queue is the victim, or senders in step would always lose to
    // the same rival.
    if (ports.hasQueue(egress)
        && random.below(2) == 0
        && chunks.payloadBytes(ports.queueTail(egress)) > 0
        && chunks.get(ports.queueTail(egress), ChunkField.WIRE_BYTES)
            == chunks.get(chunk, ChunkField.WIRE_BYTES)) {
      chunks.exchange(ports.queueTail(egress), chunk);
    }
    long packets = (chunks.get(chunk, ChunkField.BYTES) - 1) / ports.model(output).mtuBytes() + 1;
    ports.ownDetails(output).droppedBytes += chunks.get(chunk, ChunkField.BYTES);
    ports.context.counters().droppedBytes += chunks.get(chunk, ChunkField.BYTES);
    ports.context.counters().trimmedPackets += packets;
    chunks.set(chunk, ChunkField.TRIMMED, 1);
    chunks.set(
        chunk,
        ChunkField.TRIMMED_AT_LAST_HOP,
        ports.peer(output) == chunks.get(chunk, ChunkField.VIA) ? 1 : 0);
    chunks.set(chunk, ChunkField.AHEAD, 1);
    chunks.set(chunk, ChunkField.WIRE_BYTES, packets * HEADER_BYTES);
    if (admitsAhead(ports, output)) {
      ports.transmitAhead(output, chunk);
    } else {
      ports.drop(output, chunk, Fault.NONE);
    }
  }
}
