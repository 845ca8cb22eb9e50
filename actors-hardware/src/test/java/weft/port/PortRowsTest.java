package weft.port;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import org.junit.jupiter.api.Test;
import weft.device.TestCluster;

class PortRowsTest {

  private final TestCluster cluster =
      new TestCluster("cluster { gpus = 4, tiers = 1 }, network.classes = 3");

  @Test
  void theFieldsFillNoMoreThanOneRowAndShareNoBit() throws IllegalAccessException {
    long[] used = new long[PortField.WORDS];
    for (Field constant : PortField.class.getDeclaredFields()) {
      if (constant.getType() == PortField.class) {
        PortField field = (PortField) constant.get(null);
        long bits = field.mask() << field.shift();
        assertThat(Long.bitCount(bits))
            .as(constant.getName())
            .isEqualTo(Long.bitCount(field.mask()));
        assertThat(used[field.word()] & bits).as(constant.getName()).isZero();
        used[field.word()] |= bits;
      }
    }
    assertThat(used).doesNotContain(0);
  }

  @Test
  void aPortsLanesAreItsOwnAndTheLowestTakesTheClassesBelowIt() {
    Port port = cluster.port("leaf/0", "gpu/2");
    Ports ports = port.ports();
    int lowest = ports.lane(port.row(), 7);

    assertThat(ports.laneIndex(lowest)).isEqualTo(2);
    assertThat(ports.portOf(lowest)).isEqualTo(port.row());
    assertThat(ports.peer(lowest)).isEqualTo(2);
    assertThat(lowest).isLessThan(cluster.port("leaf/0", "gpu/3").row());
  }

  @Test
  void onlyAPortThatHasQueuedGetsDetailsAndTheBlankOnesStayBlank() {
    cluster.incast(2, 500 * TestCluster.PACKET_BYTES);
    cluster.run();
    Port idle = cluster.port("leaf/0", "gpu/3");

    assertThat(cluster.port("leaf/0", "gpu/0").takeRecentQueueBytes()).isPositive();
    assertThat(idle.takeRecentQueueBytes()).isZero();
    assertThat(idle.ports().has(idle.row(), PortField.DETAILS)).isFalse();
    assertThat(idle.ports().details(idle.row()))
        .usingRecursiveComparison()
        .isEqualTo(new PortDetails());
  }
}
