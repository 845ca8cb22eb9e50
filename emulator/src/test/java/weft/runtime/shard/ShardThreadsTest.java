package weft.runtime.shard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class ShardThreadsTest {
  @Test
  void everyTaskOfEveryRoundIsDoneOnceBeforeTheRoundEnds() {
    int[] done = new int[7];
    try (ShardThreads threads = new ShardThreads(3)) {
      for (int round = 1; round <= 2000; round++) {
        threads.run(done.length, task -> done[task]++);
        assertThat(done).containsOnly(round);
      }
    }
  }

  @Test
  void whatATaskThrowsReachesTheCallerAndTheThreadsGoOn() {
    try (ShardThreads threads = new ShardThreads(2)) {
      assertThatThrownBy(() -> threads.make(4, task -> 1 / (task - 2)))
          .isInstanceOf(ArithmeticException.class);
      assertThat(threads.make(3, task -> task * task)).containsExactly(0, 1, 4);
    }
  }
}
