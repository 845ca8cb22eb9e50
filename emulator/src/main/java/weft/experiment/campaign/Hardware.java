package weft.experiment.campaign;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.util.BitSet;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
import weft.scenario.spec.CampaignSpec;

/** What is broken in one history, and when it will be repaired. */
final class Hardware {
  /** How many failures keep each GPU out. */
  private final int[] outages;

  private final BitSet alive = new BitSet();
  private final BitSet aliveOnceRepaired = new BitSet();
  private final Multiset<CampaignSpec.Damage> damages =
      EnumMultiset.create(CampaignSpec.Damage.class);
  private final Queue<Repair> repairs =
      new PriorityQueue<>(Comparator.comparingDouble(Repair::atS));

  private record Repair(double atS, Failures.Failure failure) {}

  Hardware(int gpus) {
    outages = new int[gpus];
    alive.set(0, gpus);
    aliveOnceRepaired.set(0, gpus);
  }

  BitSet alive() {
    return alive;
  }

  BitSet aliveOnceRepaired() {
    return aliveOnceRepaired;
  }

  int count(CampaignSpec.Damage damage) {
    return damages.count(damage);
  }

  double nextRepairS() {
    return repairs.isEmpty() ? Double.POSITIVE_INFINITY : repairs.element().atS;
  }

  void suffer(Failures.Failure failure, double repairedS) {
    damages.add(failure.component().damage());
    repairs.add(new Repair(repairedS, failure));
    gpusOf(failure)
        .forEach(
            gpu -> {
              outages[gpu]++;
              alive.clear(gpu);
              if (Double.isInfinite(repairedS)) {
                aliveOnceRepaired.clear(gpu);
              }
            });
  }

  void repairNext() {
    Failures.Failure failure = repairs.remove().failure;
    damages.remove(failure.component().damage());
    gpusOf(failure).forEach(gpu -> alive.set(gpu, --outages[gpu] == 0));
  }

  /** The last node or rack may be partly filled. */
  private IntStream gpusOf(Failures.Failure failure) {
    return failure.gpus().stream().mapToInt(gpu -> gpu).filter(gpu -> gpu < outages.length);
  }
}
