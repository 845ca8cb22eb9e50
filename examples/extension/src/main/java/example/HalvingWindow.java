package example;

import org.apache.pekko.actor.typed.Signal;

import weft.api.CongestionControl;

/** Grows by a packet each round trip, and halves, once a round trip, when it meets a queue. */
public final class HalvingWindow implements CongestionControl {
  private static final int TOLERATED_PACKETS = 8;

  @Override
  public String name() {
    return "halving-window";
  }

  @Override
  public Signal signal() {
    return Signal.LONGEST_QUEUE;
  }

  @Override
  public Window newWindow(Fabric fabric) {
    return new Window() {
      private double halvedUs;

      @Override
      public double onEcho(double nowUs, double windowBytes, int chunkBytes, double queueBytes) {
        return queueBytes > TOLERATED_PACKETS * fabric.packetBytes()
            ? onLoss(nowUs, windowBytes, chunkBytes)
            : windowBytes + fabric.packetBytes() * Math.min(1, chunkBytes / windowBytes);
      }

      @Override
      public double onLoss(double nowUs, double windowBytes, int chunkBytes) {
        if (nowUs - halvedUs < fabric.roundTripUs()) {
          return windowBytes;
        }
        halvedUs = nowUs;
        return windowBytes / 2;
      }
    };
  }
}
