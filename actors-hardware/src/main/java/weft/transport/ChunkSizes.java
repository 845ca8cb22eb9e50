package weft.transport;

/** The largest payload of a chunk, on each medium. */
public record ChunkSizes(int fabricBytes, int nvlinkBytes) {
  public ChunkSizes orLarger(ChunkSizes other) {
    return new ChunkSizes(
        Math.max(fabricBytes, other.fabricBytes), Math.max(nvlinkBytes, other.nvlinkBytes));
  }
}
