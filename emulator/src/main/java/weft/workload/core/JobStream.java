package weft.workload.core;

import java.util.List;
import java.util.Optional;
import weft.workload.placement.FreeGpus;

/** Jobs that come, wait for GPUs, repeat one step, and go. */
public interface JobStream {
  /**
   * One of them.
   *
   * @param durationPs never, if it runs until its steps are done
   * @param hasOwnGpus whether it waits for certain GPUs, and so outside the queue
   */
  record Arrival(long atPs, long durationPs, int gpus, boolean hasOwnGpus) {}

  /**
   * A job's work on some GPUs.
   *
   * @param steps {@link RoundSchedule#FOREVER} if only its duration ends them
   * @param pattern equal for jobs that do the same, whatever their sizes
   * @param variant equal for jobs of one size whose operations were planned alike
   */
  record Work(PlacedJob job, long steps, int pattern, int variant) {}

  List<Arrival> arrivals();

  /** One job of each pattern and size, packed onto the first GPUs. */
  List<PlacedJob> samples();

  /** Takes a job's GPUs, if they are free. */
  Optional<List<Integer>> take(int job, FreeGpus free);

  /** Empty for a job that sends nothing. */
  Optional<Work> workOn(int job, List<Integer> gpus);

  /** Some jobs as one workload, each with its GPUs and its start. */
  Workload together(List<PlacedJob> jobs);
}
