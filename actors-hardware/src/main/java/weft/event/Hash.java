package weft.event;

/**
 * The mixing behind ECMP and the digest. Results depend on it, so it is fixed here and in no
 * library.
 */
public final class Hash {
  private Hash() {}

  /** Folds one more value into a hash, with the finaliser of SplitMix64. */
  public static long of(long hash, long value) {
    long bits = (hash + 1) * 0x9e3779b97f4a7c15L + value;
    bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL;
    return bits ^ bits >>> 31;
  }
}
