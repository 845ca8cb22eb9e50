package weft.trace;

import java.util.List;

/**
 * The ranks that take part in a collective together. Either they are listed, or all ranks are
 * divided into groups of {@code size} ranks that are {@code stride} apart.
 */
public record RankGroup(int stride, int size, List<Integer> listed) {
  public static RankGroup strided(int stride, int size) {
    return new RankGroup(stride, size, List.of());
  }

  public static RankGroup of(List<Integer> ranks) {
    return new RankGroup(0, ranks.size(), List.copyOf(ranks));
  }

  /** The member at a position of the group that a rank is in. */
  public int member(int rank, int position) {
    return stride == 0 ? listed.get(position) : rank + (position - positionOf(rank)) * stride;
  }

  /** Negative for a rank that is not listed. */
  public int positionOf(int rank) {
    return stride == 0 ? listed.indexOf(rank) : rank / stride % size;
  }
}
