package weft.congestion;

/** A switch output's part in congestion control. It sees each chunk as it leaves. */
public interface CongestionMarker {
  /** {@code queuedBytes} are waiting behind the chunk. */
  void mark(int chunk, long queuedBytes);
}
