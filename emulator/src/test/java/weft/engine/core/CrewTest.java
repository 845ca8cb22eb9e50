package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class CrewTest {
  @Test
  void everyTaskOfEveryRoundIsDoneOnceBeforeTheRoundEnds() {
    int[] done = new int[7];
    try (Crew crew = new Crew(3)) {
      for (int round = 1; round <= 2000; round++) {
        crew.run(done.length, task -> done[task]++);
        assertThat(done).containsOnly(round);
      }
    }
  }

  @Test
  void whatATaskThrowsReachesTheAskerAndTheCrewGoesOn() {
    try (Crew crew = new Crew(2)) {
      assertThatThrownBy(() -> crew.make(4, task -> 1 / (task - 2)))
          .isInstanceOf(ArithmeticException.class);
      assertThat(crew.make(3, task -> task * task)).containsExactly(0, 1, 4);
    }
  }
}
