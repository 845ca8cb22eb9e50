package weft.engine.reuse.replay;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.JobStream;
import weft.workload.placement.FreeGpus;

/**
 * Gives waiting jobs their GPUs, first come first served. A later job goes ahead if it will end
 * before the first can start.
 */
final class JobQueue {
  private final JobStream jobs;
  private final List<JobStream.Arrival> arrivals;
  private final FreeGpus free;
  private final Deque<Integer> coming;
  private final List<Integer> waiting = new ArrayList<>();

  /** The idle GPUs that are kept from jobs, as they are down or drained. */
  private List<Integer> withheld = List.of();

  JobQueue(JobStream jobs, Scenario scenario) {
    this.jobs = jobs;
    arrivals = jobs.arrivals();
    free = new FreeGpus(scenario.cluster().topology(), scenario.ranks(), scenario.seed());
    coming =
        IntStream.range(0, arrivals.size())
            .boxed()
            .sorted(Comparator.comparingLong(job -> arrivals.get(job).atPs()))
            .collect(Collectors.toCollection(ArrayDeque::new));
  }

  long nextArrivalPs() {
    return coming.isEmpty() ? Time.NEVER_PS : arrivals.get(coming.element()).atPs();
  }

  /** The share of the jobs that have arrived. */
  double arrivedShare() {
    return 1 - (double) coming.size() / arrivals.size();
  }

  boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  void release(List<Integer> gpus) {
    free.release(gpus);
  }

  /**
   * Starts all that can start now, with their GPUs. {@code running} are the others, and {@code
   * usable} the GPUs that may be given out.
   */
  Map<Integer, List<Integer>> start(long nowPs, Collection<ReplayedJob> running, BitSet usable) {
    while (nextArrivalPs() <= nowPs) {
      waiting.add(coming.remove());
    }
    free.release(withheld);
    withheld = free.take(free.rest().stream().filter(gpu -> !usable.get(gpu)).toList());
    Map<Integer, List<Integer>> started = new LinkedHashMap<>();
    OptionalLong roomPs = OptionalLong.empty();
    for (int job : waiting) {
      JobStream.Arrival arrival = arrivals.get(job);
      if (arrival.hasOwnGpus() || arrival.durationPs() <= roomPs.orElse(Time.NEVER_PS)) {
        jobs.take(job, free).ifPresent(gpus -> started.put(job, gpus));
        if (!started.containsKey(job) && !arrival.hasOwnGpus() && roomPs.isEmpty()) {
          roomPs = OptionalLong.of(untilFreePs(arrival.gpus(), nowPs, running, started.keySet()));
        }
      }
    }
    waiting.removeIf(started::containsKey);
    return started;
  }

  /** How long it is until so many GPUs are free, and at least until one job has ended. */
  private long untilFreePs(
      int gpus, long nowPs, Collection<ReplayedJob> running, Set<Integer> started) {
    NavigableMap<Long, Integer> freedAfterPs = new TreeMap<>();
    running.forEach(job -> freedAfterPs.merge(job.endPs() - nowPs, job.gpus.size(), Integer::sum));
    started.stream()
        .map(arrivals::get)
        .forEach(job -> freedAfterPs.merge(job.durationPs(), job.gpus(), Integer::sum));
    int count = free.count();
    for (Map.Entry<Long, Integer> freed : freedAfterPs.entrySet()) {
      count += freed.getValue();
      if (count >= gpus) {
        return freed.getKey();
      }
    }
    return Time.NEVER_PS;
  }
}
