package weft.port;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.ReadAhead;

/**
 * Reads the chunks ahead that some ports are about to send: see {@link ReadAhead}. A queue is a
 * list, so all queues are followed side by side, a chunk at a time.
 */
public final class QueueReadAhead {

  private final Ports ports;
  private final ChunkPool chunks;

  /** For each queue, the bytes that are left to follow, and its next chunk. */
  private final LongArrayList places = new LongArrayList();

  public QueueReadAhead(Ports ports) {
    this.ports = ports;
    this.chunks = ports.chunks;
  }

  /** Adds the queue of a port's highest lane, as far as it can leave within a time. */
  public void add(int port, long ps) {
    if (ports.hasQueue(port)) {
      ReadAhead.touch(ports.details(port).contendedPs);
      places.add(
          (long) (int) ports.capacityBytes(port, ps) << Integer.SIZE | ports.queueHead(port));
    }
  }

  /** Reads all that has been added. */
  public void read() {
    long[] words = places.elements();
    for (int queues = places.size(); queues > 0; ) {
      long sum = 0;
      for (int at = 0; at < queues; at++) {
        sum += chunks.touchHeader((int) words[at]);
      }
      ReadAhead.touch(sum);
      int kept = 0;
      for (int at = 0; at < queues; at++) {
        int next = chunks.next((int) words[at]);
        long leftBytes =
            (words[at] >> Integer.SIZE) - chunks.get((int) words[at], ChunkField.WIRE_BYTES);
        words[kept] = leftBytes << Integer.SIZE | next;
        kept += (leftBytes | next) >= 0 ? 1 : 0;
      }
      queues = kept;
    }
    places.clear();
  }
}
