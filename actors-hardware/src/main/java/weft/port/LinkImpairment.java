package weft.port;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.RandomStream;
import weft.event.ShardContext;
import weft.fault.LinkState;

/** What a faulty link does to the chunks that it is given. */
record LinkImpairment(Ports ports, int port, LinkState state, RandomStream random) {
  void carry(int lane, int chunk) {
    ShardContext context = ports.context;
    ChunkPool chunks = context.chunks();
    if (state.down()) {
      ports.drop(port, chunk, state.fault());
      return;
    }
    if (state.speed() < 1) {
      context
          .impacts()
          .addAffected(
              state.fault(),
              chunks.getInt(chunk, ChunkField.SRC),
              chunks.getInt(chunk, ChunkField.DST),
              0);
      context
          .impacts()
          .delayLink(
              state.fault(),
              ports.device(port),
              ports.index(port),
              ports.model(port).scaleUp(),
              (long)
                  (ports.timePs(port, (double) chunks.get(chunk, ChunkField.WIRE_BYTES))
                      * (1 - state.speed())));
    }
    long arrivalPs = context.nowPs() + ports.model(port).dataDelayPs();
    if (state.errorRate() == 0 || chunks.payloadBytes(chunk) == 0) {
      ports.deliverToPeer(lane, chunk, arrivalPs);
      return;
    }
    // Errors hit single packets at any chunk size, so the chunk is split around the packets
    // that are lost.
    int mtu = ports.model(port).mtuBytes();
    long from = chunks.get(chunk, ChunkField.OFFSET);
    long end = from + chunks.get(chunk, ChunkField.BYTES);
    while (from < end) {
      long badPacket = (from + mtu - 1) / mtu + random.failuresBeforeSuccess(state.errorRate());
      long badFrom = badPacket > end / mtu ? end : badPacket * mtu;
      long badTo = Math.min(end, badFrom + mtu);
      if (badFrom > from) {
        ports.deliverToPeer(lane, piece(chunk, from, badFrom), arrivalPs);
      }
      if (badTo > badFrom) {
        ports.drop(port, piece(chunk, badFrom, badTo), state.fault());
      }
      from = badTo;
    }
    chunks.free(chunk);
  }

  private int piece(int whole, long from, long to) {
    ChunkPool chunks = ports.context.chunks();
    long offset = chunks.get(whole, ChunkField.OFFSET);
    long bytes = chunks.get(whole, ChunkField.BYTES);
    long wireBytes = chunks.get(whole, ChunkField.WIRE_BYTES);
    long headPs = ports.context.nowPs() + ports.model(port).dataDelayPs();
    long tailPs = chunks.get(whole, ChunkField.TAIL_PS);
    int piece = chunks.copy(whole);
    chunks.set(piece, ChunkField.OFFSET, from);
    chunks.set(piece, ChunkField.BYTES, to - from);
    chunks.set(
        piece,
        ChunkField.WIRE_BYTES,
        wireBytes * (to - offset) / bytes - wireBytes * (from - offset) / bytes);
    chunks.set(
        piece,
        ChunkField.TAIL_PS,
        tailPs - (long) ((double) (tailPs - headPs) * (offset + bytes - to) / bytes));
    return piece;
  }
}
