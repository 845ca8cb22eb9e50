package weft.collective;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import weft.program.Rank;
import weft.program.Relay;

/** A lane that passes bytes on as soon as they have come from all of its sources. */
final class RelayLane extends Lane {
  private final IntArrayList sources = new IntArrayList(3);
  private final LongArrayList arrivedBytes = new LongArrayList(3);
  private final List<Relay> relays = new ArrayList<>(3);
  private long spanBytes;

  RelayLane(Rank rank, int index) {
    super(rank, index);
  }

  @Override
  void begin(Schedule schedule) {
    sources.clear();
    arrivedBytes.clear();
    relays.clear();
    super.begin(schedule);
    release();
  }

  @Override
  public void receive(int peer, Span span, Effect effect) {
    super.receive(peer, span, effect);
    sources.add(peer);
    arrivedBytes.add(0);
  }

  @Override
  void post(int peer, long tag, long bytes) {
    spanBytes = bytes;
    relays.add(rank.relay(peer, index, tag, bytes));
  }

  @Override
  void onData(int src, long bytes, long tailPs) {
    super.onData(src, bytes, tailPs);
    int source = sources.indexOf(src);
    arrivedBytes.set(source, arrivedBytes.getLong(source) + bytes);
    release();
  }

  private void release() {
    long readyBytes = spanBytes;
    for (int source = 0; source < sources.size(); source++) {
      readyBytes = Math.min(readyBytes, arrivedBytes.getLong(source));
    }
    // Sources stream at their own pace, so only the whole span's tail is known for certain.
    long tailPs = readyBytes == spanBytes ? endPs() : 0;
    for (int i = 0; i < relays.size(); i++) {
      relays.get(i).release(readyBytes, tailPs);
    }
  }
}
