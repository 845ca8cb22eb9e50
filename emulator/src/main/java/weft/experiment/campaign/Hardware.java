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
  private final int gpus;

  /** A pod with optical switches loses a whole cube with each chip. */
  private final int gpusLostTogether;

  /** How many failures keep each GPU out. */
  private final int[] outages;

  private final BitSet usable = new BitSet();
  private final BitSet usableOnceRepaired = new BitSet();
  private final Multiset<CampaignSpec.Damage> damages =
      EnumMultiset.create(CampaignSpec.Damage.class);
  private final Queue<Repair> repairs =
      new PriorityQueue<>(Comparator.comparingDouble(Repair::atS));

  private record Repair(double atS, Failures.Failure failure) {}

  Hardware(int gpus, int gpusLostTogether) {
    this.gpus = gpus;
    this.gpusLostTogether = gpusLostTogether;
    outages = new int[gpus];
    usable.set(0, gpus);
    usableOnceRepaired.set(0, gpus);
  }

  BitSet usable() {
    return usable;
  }

  BitSet usableOnceRepaired() {
    return usableOnceRepaired;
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
              usable.clear(gpu);
              if (Double.isInfinite(repairedS)) {
                usableOnceRepaired.clear(gpu);
              }
            });
  }

  void repairNext() {
    Failures.Failure failure = repairs.remove().failure;
    damages.remove(failure.component().damage());
    gpusOf(failure).forEach(gpu -> usable.set(gpu, --outages[gpu] == 0));
  }

  private IntStream gpusOf(Failures.Failure failure) {
    return failure.gpus().stream()
        .mapToInt(gpu -> gpu - gpu % gpusLostTogether)
        .distinct()
        .flatMap(first -> IntStream.range(first, Math.min(gpus, first + gpusLostTogether)));
  }
}
