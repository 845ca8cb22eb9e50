package weft.scenario;

import java.util.Optional;
import weft.units.Bytes;

/**
 * How the scale-out fabric carries traffic. An empty chunk size is chosen for the run.
 *
 * @param mtu the payload of a full packet
 * @param header what each packet adds on the wire
 * @param buffer the credit of one switch input
 * @param xoff the bytes waiting from one input at which PFC pauses it
 * @param xon the bytes below which PFC resumes it
 */
public record NetworkSpec(
    FlowControlMode flowControl,
    RoutingMode routing,
    CongestionMode congestionControl,
    Optional<Bytes> chunk,
    Optional<Bytes> nvlinkChunk,
    Bytes mtu,
    Bytes header,
    Bytes buffer,
    Bytes xoff,
    Bytes xon) {
  /** How a switch keeps its buffer from overflowing. */
  public enum FlowControlMode {
    CREDITS,
    PFC
  }

  /** How a switch chooses among equal paths. */
  public enum RoutingMode {
    ECMP
  }

  /** How a NIC slows down for congestion. */
  public enum CongestionMode {
    NONE
  }

  /** The backlog from one input at which its sender has to stop. */
  public Bytes backPressureThreshold() {
    return flowControl == FlowControlMode.PFC ? xoff : buffer;
  }
}
