package weft.port;

import weft.event.ChunkPool;
import weft.event.Dice;
import weft.event.Field;
import weft.event.Site;
import weft.fault.LinkState;

/** What a faulty link does to the chunks that it is given. */
record Impairment(Port port, LinkState state, Dice dice) {
  void carry(PortLane lane, int chunk) {
    Site site = port.site();
    ChunkPool chunks = site.chunks();
    if (state.down()) {
      port.lose(chunk, state.fault());
      return;
    }
    if (state.speed() < 1) {
      site.incidents()
          .hit(state.fault(), chunks.getInt(chunk, Field.SRC), chunks.getInt(chunk, Field.DST), 0);
      site.incidents()
          .delayLink(
              state.fault(),
              port.device(),
              port.index(),
              port.model().scaleUp(),
              (long)
                  (port.timePs((double) chunks.get(chunk, Field.WIRE_BYTES))
                      * (1 - state.speed())));
    }
    if (state.errorRate() == 0) {
      port.launch(lane, chunk);
      return;
    }
    // Errors strike packets, whatever the chunk size: the chunk goes on in pieces, without them.
    int mtu = port.model().mtuBytes();
    long from = chunks.get(chunk, Field.OFFSET);
    long end = from + chunks.get(chunk, Field.BYTES);
    while (from < end) {
      long badPacket = (from + mtu - 1) / mtu + dice.failuresBeforeSuccess(state.errorRate());
      long badFrom = badPacket > end / mtu ? end : badPacket * mtu;
      long badTo = Math.min(end, badFrom + mtu);
      if (badFrom > from) {
        port.launch(lane, piece(chunk, from, badFrom));
      }
      if (badTo > badFrom) {
        port.lose(piece(chunk, badFrom, badTo), state.fault());
      }
      from = badTo;
    }
    chunks.free(chunk);
  }

  private int piece(int whole, long from, long to) {
    ChunkPool chunks = port.site().chunks();
    long offset = chunks.get(whole, Field.OFFSET);
    long bytes = chunks.get(whole, Field.BYTES);
    long wireBytes = chunks.get(whole, Field.WIRE_BYTES);
    long headPs = port.site().nowPs() + port.model().dataDelayPs();
    long tailPs = chunks.get(whole, Field.TAIL_PS);
    int piece = chunks.copy(whole);
    chunks.set(piece, Field.OFFSET, from);
    chunks.set(piece, Field.BYTES, to - from);
    chunks.set(
        piece,
        Field.WIRE_BYTES,
        wireBytes * (to - offset) / bytes - wireBytes * (from - offset) / bytes);
    chunks.set(
        piece,
        Field.TAIL_PS,
        tailPs - (long) ((double) (tailPs - headPs) * (offset + bytes - to) / bytes));
    return piece;
  }
}
