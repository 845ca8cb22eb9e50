package weft.topology;

/** A switch's shortest paths to each GPU: a range of adjacent ports, packed into one int. */
public interface NextHops {
  /** The equal-cost ports towards a GPU; read it with {@link #first} and {@link #count}. */
  int towards(int gpu);

  /** The port at a slot of such a range. */
  default int portAt(int slot) {
    return slot;
  }

  static int ports(int first, int count) {
    return first << 16 | count;
  }

  static int first(int ports) {
    return ports >>> 16;
  }

  static int count(int ports) {
    return ports & 0xffff;
  }
}
