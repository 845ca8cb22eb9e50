package weft.runtime.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.pekko.actor.Address;
import org.junit.jupiter.api.Test;

class ShardPlacementTest {
  private static final long GIB = 1L << 30;

  @Test
  void sharesFollowTheCores() {
    assertThat(
            ShardPlacement.byCoresAndHeaps(List.of(member(2, 8), member(6, 8)), 100_000, GIB)
                .shardsEach())
        .containsExactly(2, 6);
  }

  @Test
  void aSmallHeapGetsLess() {
    ShardPlacement placement =
        ShardPlacement.byCoresAndHeaps(List.of(member(4, 1), member(4, 16)), 100_000, 8.0 * GIB);
    assertThat(placement.fullestHeap(8.0 * GIB)).isLessThanOrEqualTo(1);
    assertThat(placement.shardsEach().get(0)).isLessThan(placement.shardsEach().get(1));
  }

  private static MemberInfo member(int threads, int gibibytes) {
    return new MemberInfo(
        new Address("pekko", "weft", "127.0.0.1", threads), true, threads, gibibytes * GIB, 0);
  }
}
