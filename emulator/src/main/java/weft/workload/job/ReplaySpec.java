package weft.workload.job;

import java.util.List;
import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReader;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Key;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/** Jobs that come and go on one fabric. */
public record ReplaySpec(List<Job> jobs) implements PlannableSpec {
  /** One job. Without a pattern it holds its GPUs, and sends nothing. */
  record Job(
      String name,
      Time start,
      Optional<Time> duration,
      GpuRequest request,
      Optional<Pattern> pattern) {}

  /**
   * What a job does.
   *
   * @param number the position of the entry that it comes from
   * @param repeats whether it is done again and again, though it has no count of steps
   * @param place where it was written
   */
  record Pattern(int number, WorkloadSpec workload, boolean repeats, String place) {
    /** A job with a duration repeats its step, unless it says how often. */
    static Pattern read(WorkloadInput job, boolean hasDuration) {
      Optional<Key<?>> count =
          WorkloadReaders.ofType(job.settings()).flatMap(WorkloadReader::repeatKey);
      count.filter(any -> hasDuration).ifPresent(key -> job.settings().addDefault(key, "forever"));
      return new Pattern(
          job.job().orElseThrow(),
          JobsReader.workloadOf(job),
          hasDuration && count.isEmpty(),
          job.settings().placeOf(WorkloadReaders.TYPE));
    }
  }

  @Override
  public Workload plan(WorkloadRequest request) {
    return new ReplayWorkload(request.scenario(), this);
  }

  @Override
  public boolean ends() {
    return jobs.stream()
        .allMatch(job -> job.duration.isPresent() || job.pattern.orElseThrow().workload.ends());
  }

  @Override
  public boolean goesOnThroughFaults() {
    return true;
  }
}
