package weft.workload.job;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.Lists;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.program.IdleProgram;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.Demand;
import weft.workload.core.DetailTable;
import weft.workload.core.JobStream;
import weft.workload.core.PlacedJob;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.placement.FreeGpus;
import weft.workload.placement.Placement;
import weft.workload.progress.ProgressLog;

/** The jobs of a replay. Each is planned when it has its GPUs, and like ones share a plan. */
final class ReplayWorkload implements Workload, JobStream {
  private final Scenario scenario;
  private final ReplaySpec spec;
  private final Map<List<Integer>, Workload> plans = new ConcurrentHashMap<>();

  /** One job of each pattern and size, on the first GPUs. */
  private final List<PlacedJob> samples;

  ReplayWorkload(Scenario scenario, ReplaySpec spec) {
    this.scenario = scenario;
    this.spec = spec;
    Set<List<Integer>> seen = new HashSet<>();
    samples =
        IntStream.range(0, spec.jobs().size())
            .boxed()
            .flatMap(
                job -> {
                  int gpus = spec.jobs().get(job).request().count();
                  return workOn(job, ContiguousSet.closedOpen(0, gpus).asList())
                      .filter(work -> seen.add(List.of(work.pattern(), gpus)))
                      .stream();
                })
            .map(Work::job)
            .toList();
  }

  @Override
  public Optional<JobStream> jobStream() {
    return Optional.of(this);
  }

  @Override
  public List<Arrival> arrivals() {
    return Lists.transform(
        spec.jobs(),
        job ->
            new Arrival(
                job.start().ps(),
                job.duration().map(Time::ps).orElse(Time.NEVER_PS),
                job.request().count(),
                !(job.request() instanceof GpuRequest.Picked)));
  }

  @Override
  public Optional<List<Integer>> take(int job, FreeGpus free) {
    try {
      return Optional.of(spec.jobs().get(job).request())
          .filter(request -> request.count() <= free.count())
          .map(request -> request.take(free));
    } catch (BadValueException e) {
      return Optional.empty();
    }
  }

  @Override
  public Optional<Work> workOn(int number, List<Integer> gpus) {
    ReplaySpec.Job job = spec.jobs().get(number);
    Topology topology = scenario.cluster().topology();
    return job.pattern()
        .map(
            pattern -> {
              Placement placement = new Placement(topology, gpus);
              int variant =
                  2 * (pattern.number() * (topology.gpusPerNode() + 1) + placement.width())
                      + (RunningJob.hasWholeNodes(topology, gpus) ? 0 : 1);
              Workload workload =
                  plans.computeIfAbsent(
                      List.of(variant, gpus.size()), key -> plan(job, pattern, gpus));
              return new Work(
                  new PlacedJob(
                      job.name(),
                      pattern.workload(),
                      workload,
                      gpus,
                      gpus,
                      0,
                      List.of(),
                      Time.NEVER_PS),
                  pattern.repeats()
                      ? RoundSchedule.FOREVER
                      : workload.scripted().orElseThrow().roundSchedule().steps(),
                  pattern.number(),
                  variant);
            });
  }

  private Workload plan(ReplaySpec.Job job, ReplaySpec.Pattern pattern, List<Integer> gpus) {
    Workload workload =
        RunningJob.of(
                scenario,
                0,
                new JobsSpec.Job(job.name(), new Time(0), gpus, pattern.workload()),
                gpus,
                0,
                List.of())
            .workload();
    if (workload.scripted().filter(own -> own.roundSchedule().checkpoints().isEmpty()).isEmpty()) {
      throw new BadInputException(
          pattern.place(),
          "jobs that have a duration, or do not all fit at once, repeat one step each; use a"
              + " collective, a trace or training without checkpoints, or give every job GPUs of"
              + " its own and no duration");
    }
    return workload;
  }

  @Override
  public Workload together(List<PlacedJob> jobs) {
    return new JobsWorkload(
        scenario,
        new JobsSpec(
            jobs.stream()
                .map(
                    job ->
                        new JobsSpec.Job(
                            job.name(), new Time(job.startPs()), job.gpus(), job.spec()))
                .toList(),
            Optional.empty()));
  }

  /** Only its jobs have programs. */
  @Override
  public RankProgram programFor(int rank, ProgressLog progress) {
    return new IdleProgram();
  }

  /** That of its largest job, as no excerpt is larger. */
  @Override
  public Demand demand() {
    Optional<Demand> largest =
        samples.stream()
            .max(Comparator.comparingInt(job -> job.gpus().size()))
            .map(job -> job.workload().demand());
    return new Demand(
        largest.map(Demand::messages).orElse(List.of()),
        0,
        largest.map(Demand::openMessages).orElse(0.0),
        Optional.empty(),
        spec.ends() ? 1 : Double.POSITIVE_INFINITY);
  }

  /** In an excerpt each job keeps its own, up to these. */
  @Override
  public ChunkSizes chunks(Scenario run, Demand demand, int ranks) {
    return samples.stream()
        .map(job -> job.workload().chunks(run, job.workload().demand(), job.gpus().size()))
        .reduce(ChunkSizes::orLarger)
        .orElseGet(() -> Workload.super.chunks(run, demand, ranks));
  }

  @Override
  public List<PlacedJob> samples() {
    return samples;
  }

  @Override
  public long expectedEndPs() {
    return spec.jobs().stream()
        .mapToLong(job -> job.start().ps() + job.duration().map(Time::ps).orElse(0L))
        .max()
        .orElse(0);
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return Optional.of(accountOf(outcome).report());
  }

  @Override
  public List<DetailTable> tables(WorkloadOutcome outcome) {
    return accountOf(outcome).tables();
  }

  private ReplayAccount accountOf(WorkloadOutcome outcome) {
    return new ReplayAccount(
        scenario.cluster(), spec.jobs(), outcome.replay().orElseThrow(), outcome.endPs());
  }
}
