package weft.port;

/** Lossy Ethernet: no sender is paused, and a chunk that finds its output queue full is dropped. */
public sealed class TailDrop implements FlowControl permits Trimming {
  final SwitchBuffer buffer;

  public TailDrop(SwitchBuffer buffer) {
    this.buffer = buffer;
  }

  @Override
  public boolean admits(Ports ports, int ingress, int egress, int wireBytes) {
    return ports.queuedBytes(egress) < buffer.limitBytes();
  }

  @Override
  public final void onEnqueue(Ports ports, int ingress, int wireBytes) {
    buffer.hold(wireBytes);
  }

  @Override
  public final void onDequeue(Ports ports, int ingress, int wireBytes) {
    buffer.hold(-wireBytes);
  }
}
