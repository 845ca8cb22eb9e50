package weft.workload.job;

import com.google.common.collect.ContiguousSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import weft.formats.cluster.HostList;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.HostGpus;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.PlannableSpec;
import weft.workload.placement.FreeGpus;

/** Reads the list {@code jobs}: several workloads, each on GPUs of its own. */
final class JobsReader {
  private static final Schema SCHEMA = JobKeys.withWorkload(JobKeys.ENTRY);
  private static final int MOST_JOBS = 256;

  private final WorkloadInput input;
  private final List<Settings> entries;
  private final HostGpus hosts;

  JobsReader(WorkloadInput input) {
    this.input = input;
    entries = entries(input.settings());
    Set<String> names = new HashSet<>();
    for (Settings entry : entries) {
      entry.addDefault(JobKeys.PLACEMENT, "packed");
      entry.addDefault(JobKeys.NAME, "job" + (names.size() + 1));
      entry.addDefault(JobKeys.START, "0");
      if (!names.add(entry.get(JobKeys.NAME))
          || !entry.get(JobKeys.NAME).matches("\\P{Cntrl}{1,80}")) {
        throw entry.refuse(JobKeys.NAME, "give each job a name of its own, of up to 80 characters");
      }
    }
    hosts =
        new HostGpus(
            input.cluster(),
            entries.stream()
                .flatMap(entry -> atPlacement(entry, () -> hostsOf(entry)).stream())
                .toList());
    hosts
        .note()
        .ifPresent(
            note -> input.warnings().accept(input.settings().placeOf(JobKeys.JOBS) + ": " + note));
  }

  static List<Settings> entries(Settings settings) {
    return settings.blocks(JobKeys.JOBS, SCHEMA, MOST_JOBS);
  }

  /**
   * Jobs that all fit at once, and end by themselves, are emulated together. Others are replayed.
   */
  PlannableSpec read() {
    List<GpuRequest> requests =
        entries.stream().map(entry -> atPlacement(entry, () -> requestOf(entry))).toList();
    if (entries.stream().anyMatch(entry -> entry.isGiven(JobKeys.DURATION))) {
      return replay(requests);
    }
    Map<Integer, List<Integer>> places = new HashMap<>();
    FreeGpus free = idleCluster();
    try {
      // Jobs that name their GPUs get them before any GPUs are picked.
      IntStream.range(0, entries.size())
          .boxed()
          .sorted(Comparator.comparing(at -> requests.get(at) instanceof GpuRequest.Picked))
          .forEach(
              at ->
                  places.put(at, atPlacement(entries.get(at), () -> requests.get(at).take(free))));
    } catch (BadInputException e) {
      if (entries.stream().map(entry -> entry.get(JobKeys.START)).distinct().count() == 1) {
        throw e;
      }
      return replay(requests);
    }
    return together(requests, places);
  }

  private JobsSpec together(List<GpuRequest> requests, Map<Integer, List<Integer>> places) {
    Settings settings = input.settings();
    Optional<String> only = settings.given(JobKeys.ONLY_JOB);
    List<JobsSpec.Job> jobs = new ArrayList<>();
    for (Settings entry : entries) {
      int at = jobs.size();
      jobs.add(
          new JobsSpec.Job(
              entry.get(JobKeys.NAME),
              entry.get(JobKeys.START),
              Objects.requireNonNull(places.get(at)),
              workloadOf(input.forJob(entry, at, requests.get(at).count()))));
    }
    int position = jobs.stream().map(JobsSpec.Job::name).toList().indexOf(only.orElse(null));
    if (only.isPresent() && position < 0) {
      throw settings.refuse(JobKeys.ONLY_JOB, "no job is named " + Words.quote(only.get()));
    }
    if (only.isPresent() && settings.given(JobKeys.WELL_PLACED).orElse(false)) {
      JobsSpec.Job job = jobs.get(position);
      List<Integer> packed =
          GpuRequest.Picked.of(
                  entries.get(position),
                  job.gpus().size(),
                  FreeGpus.Strategy.PACKED,
                  OptionalInt.empty(),
                  input.topology().gpusPerNode())
              .take(idleCluster());
      return new JobsSpec(
          List.of(new JobsSpec.Job(job.name(), job.start(), packed, job.workload())), only);
    }
    return new JobsSpec(List.copyOf(jobs), only);
  }

  private ReplaySpec replay(List<GpuRequest> requests) {
    List<ReplaySpec.Job> jobs = new ArrayList<>();
    for (Settings entry : entries) {
      GpuRequest request = requests.get(jobs.size());
      var unused = atPlacement(entry, () -> request.take(idleCluster()));
      Optional<Time> duration = entry.given(JobKeys.DURATION);
      jobs.add(
          new ReplaySpec.Job(
              entry.get(JobKeys.NAME),
              entry.get(JobKeys.START),
              duration,
              request,
              Optional.of(
                  ReplaySpec.Pattern.read(
                      input.forJob(entry, jobs.size(), request.count()), duration.isPresent()))));
    }
    return new ReplaySpec(List.copyOf(jobs));
  }

  static WorkloadSpec workloadOf(WorkloadInput job) {
    return WorkloadReaders.ofType(job.settings())
        .orElseThrow(() -> WorkloadReaders.refuseMissingType(job.settings()))
        .read(job);
  }

  private FreeGpus idleCluster() {
    return new FreeGpus(input.topology(), input.gpus(), input.seed());
  }

  /** Empty unless its placement is a list of hosts. A name has a digit, and so is no strategy. */
  private static List<String> hostsOf(Settings entry) {
    String placement = entry.get(JobKeys.PLACEMENT);
    return placement.matches("(?s)[^\\[].*[\\d,].*")
        ? HostList.expand(placement.replaceAll("\\s*,\\s*", ","))
        : List.of();
  }

  private GpuRequest requestOf(Settings entry) {
    Topology topology = input.topology();
    List<List<Integer>> named = hostsOf(entry).stream().map(hosts::of).toList();
    int count =
        named.isEmpty()
            ? entry.get(JobKeys.GPUS)
            : entry.given(JobKeys.GPUS).orElse(named.stream().mapToInt(List::size).sum());
    if (!named.isEmpty()) {
      if (count < named.size()) {
        throw new BadValueException(
            "that is " + Words.count(named.size()) + " hosts for " + count + " GPUs");
      }
      return new GpuRequest.OnHosts(count, named);
    }
    boolean narrowed = entry.isGiven(JobKeys.GPUS_PER_NODE);
    int width = entry.given(JobKeys.GPUS_PER_NODE).orElse(topology.gpusPerNode());
    if (narrowed && (width > topology.gpusPerNode() || count % width != 0)) {
      throw entry.refuse(
          JobKeys.GPUS_PER_NODE,
          "give a number that divides the job's "
              + count
              + " GPUs, and is at most a node's "
              + topology.gpusPerNode());
    }
    String placement = entry.get(JobKeys.PLACEMENT);
    if (!placement.startsWith("[")) {
      return GpuRequest.Picked.of(
          entry,
          count,
          Values.choice(FreeGpus.Strategy.class).apply(placement),
          narrowed ? OptionalInt.of(width) : OptionalInt.empty(),
          topology.gpusPerNode());
    }
    List<Integer> listed =
        Values.listOf(Values.integer(0, ClusterKeys.MOST_GPUS), ClusterKeys.MOST_GPUS)
            .apply(placement);
    if (listed.size() == count && !narrowed) {
      return new GpuRequest.Listed(listed);
    }
    if ((long) listed.size() * width != count) {
      throw new BadValueException(
          narrowed
              ? "with gpus-per-node, list the job's " + count / width + " nodes"
              : "list the job's " + count + " GPUs, or the nodes that they fill");
    }
    return new GpuRequest.OnHosts(
        count,
        listed.stream()
            .<List<Integer>>map(
                node ->
                    ContiguousSet.closedOpen(
                            node * topology.gpusPerNode(), (node + 1) * topology.gpusPerNode())
                        .asList())
            .toList());
  }

  private static <T> T atPlacement(Settings entry, Supplier<T> reader) {
    try {
      return reader.get();
    } catch (BadValueException e) {
      throw e.at(entry.placeOf(JobKeys.PLACEMENT, JobKeys.GPUS), JobKeys.PLACEMENT.path());
    }
  }
}
