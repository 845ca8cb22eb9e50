package weft.workload.schedule;

/** A run of bytes in a collective's buffer. */
public record Span(long offset, long bytes) {
  /**
   * Parts {@code from} up to {@code to} of this span, cut into {@code parts} that differ by a byte
   * at most.
   */
  public Span parts(int from, int to, int parts) {
    long start = bytes * from / parts;
    return new Span(offset + start, bytes * to / parts - start);
  }

  public Span part(int index, int parts) {
    return parts(index, index + 1, parts);
  }

  public Span overlap(Span other) {
    long start = Math.max(offset, other.offset);
    return new Span(start, Math.max(0, Math.min(end(), other.end()) - start));
  }

  public long end() {
    return offset + bytes;
  }
}
