package weft.transport;

/** The largest chunks that senders cut. They change between the phases of a job. */
public final class Grain {
  private int fabricBytes;
  private int nvlinkBytes;

  public void set(int newFabricBytes, int newNvlinkBytes) {
    fabricBytes = newFabricBytes;
    nvlinkBytes = newNvlinkBytes;
  }

  public int fabricBytes() {
    return fabricBytes;
  }

  int nvlinkBytes() {
    return nvlinkBytes;
  }
}
