package weft.device;

/** The largest payload of a chunk, on each medium. */
public record ChunkSizes(int fabricBytes, int nvlinkBytes) {}
