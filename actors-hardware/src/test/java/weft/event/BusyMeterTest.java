package weft.event;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.device.TestCluster.US;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BusyMeterTest {
  private static final long TICK_PS = 1024;

  @Test
  void binsWidenAsTheRunGrowsAndKeepTheirTotal() {
    BusyMeter meter = new BusyMeter();
    meter.add(0, 100 * TICK_PS, 3);
    meter.add(1000 * TICK_PS, 1004 * TICK_PS, 1);

    assertThat(meter.binPs()).isEqualTo(4 * TICK_PS);
    assertThat(meter.busyPs(250)).isEqualTo(4.0 * TICK_PS);
    assertThat(meter.totalPs()).isEqualTo(304.0 * TICK_PS);
  }

  @Property(tries = 20, seed = "1")
  void theSumOverShardsDoesNotDependOnWhichShardCountedWhat(@ForAll long seed) {
    Random random = new Random(seed);
    BusyMeters whole = new BusyMeters();
    List<BusyMeters> shards = List.of(new BusyMeters(), new BusyMeters(), new BusyMeters());
    for (int i = 0; i < 20; i++) {
      long fromPs = random.nextLong(1L << random.nextInt(10, 30));
      long toPs = fromPs + random.nextLong(US);
      whole.compute().add(fromPs, toPs, 1);
      shards.get(random.nextInt(3)).compute().add(fromPs, toPs, 1);
    }

    assertThat(BusyMeters.sum(shards, 0))
        .usingRecursiveComparison()
        .isEqualTo(BusyMeters.sum(List.of(whole), 0));
  }
}
