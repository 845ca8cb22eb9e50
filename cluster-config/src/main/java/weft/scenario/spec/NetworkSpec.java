package weft.scenario.spec;

import java.util.Optional;
import weft.topology.Topology;
import weft.units.Bytes;
import weft.units.Time;

/**
 * How the scale-out fabric carries traffic. An empty chunk size is chosen for the run.
 *
 * @param sharedSalt whether all switches hash alike
 * @param queuePairs over which each message is split
 * @param classes traffic classes, each with a lane of its own on every link
 * @param mtu the payload of a full packet
 * @param header what each packet adds on the wire
 */
public record NetworkSpec(
    FlowControlMode flowControl,
    RoutingMode routing,
    boolean sharedSalt,
    int queuePairs,
    int classes,
    CongestionSpec congestion,
    Optional<Bytes> chunk,
    Optional<Bytes> nvlinkChunk,
    Bytes mtu,
    Bytes header,
    Buffers buffers) {
  /** Whether the chunks of a queue pair all take one path through a fabric. */
  public boolean keepsOrder(Topology topology) {
    return routing == RoutingMode.ECMP && topology.nicPorts() <= 1 && !topology.isRailOnly();
  }

  /** How a switch keeps its buffer from overflowing. */
  public enum FlowControlMode {
    CREDITS,
    PFC,
    NONE
  }

  /** How a switch chooses among equal paths. */
  public enum RoutingMode {
    ECMP,
    ADAPTIVE,
    SPRAY
  }

  /**
   * A switch's thresholds, for each traffic class.
   *
   * @param limit an input's credit, its XOFF, or the longest queue of a lossy output
   * @param xonShare the share of XOFF below which PFC resumes
   * @param shared if present, the limit is instead {@code alpha} times what is free of this
   * @param watchdog how long a port may be paused before it discards its traffic
   */
  public record Buffers(
      Bytes limit, double xonShare, Optional<Bytes> shared, double alpha, Optional<Time> watchdog) {
    /** The limit while some tens of ports are congested at once. */
    public long typicalLimitBytes() {
      return shared
          .map(size -> (long) (size.count() * alpha / (1 + 32 * alpha)))
          .orElse(limit.count());
    }
  }
}
