package weft.extension;

import weft.api.CongestionControl;
import weft.congestion.WindowLaw;

/** A user's {@link CongestionControl}, in the engine's units. */
record ExtensionWindowLaw(CongestionControl added) implements WindowLaw {
  private static final double PS_PER_US = 1e6;

  @Override
  public boolean readsQueues() {
    return added.signal() == CongestionControl.Signal.LONGEST_QUEUE;
  }

  @Override
  public Rule newRule(double pipeBytes, long baseRttPs, int mtuBytes) {
    CongestionControl.Window window =
        added.newWindow(new CongestionControl.Fabric(pipeBytes, baseRttPs / PS_PER_US, mtuBytes));
    double unit = readsQueues() ? 1 : PS_PER_US;
    return new Rule() {
      @Override
      public double onFeedback(long nowPs, double windowBytes, int wireBytes, double signal) {
        return checked(window.onEcho(nowPs / PS_PER_US, windowBytes, wireBytes, signal / unit));
      }

      @Override
      public double onLoss(long nowPs, double windowBytes, int wireBytes) {
        return checked(window.onLoss(nowPs / PS_PER_US, windowBytes, wireBytes));
      }
    };
  }

  private double checked(double windowBytes) {
    if (Double.isNaN(windowBytes)) {
      throw new IllegalStateException(
          added.getClass().getName() + " gave a window that is not a number");
    }
    return windowBytes;
  }
}
