package weft.transport;

/** How the fabric packs payload: into packets of {@code mtuBytes}, and those into chunks. */
public record Framing(int chunkBytes, int mtuBytes, int headerBytes) {
  /**
   * The wire size of a part of a message. Each header counts where its packet begins, so that a
   * message costs the same at every chunk size.
   */
  public int wireBytes(long offset, int bytes) {
    return bytes + headerBytes * (int) (packetsIn(offset + bytes) - packetsIn(offset));
  }

  public int largestWireBytes() {
    return wireBytes(0, chunkBytes);
  }

  private long packetsIn(long bytes) {
    return (bytes + mtuBytes - 1) / mtuBytes;
  }
}
