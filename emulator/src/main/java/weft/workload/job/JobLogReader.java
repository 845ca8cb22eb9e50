package weft.workload.job;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Function;
import weft.formats.log.SacctReader;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.read.HostGpus;
import weft.scenario.read.WorkloadInput;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.placement.FreeGpus;

/** Reads {@code jobs} as a block: an accounting log, with a workload for each size of job. */
final class JobLogReader {
  private static final Schema SCHEMA = JobKeys.withWorkload(JobKeys.PATTERN);
  private static final int MOST_PATTERNS = 32;
  private static final int MAX_MEBIBYTES = 128;
  private static final double LONGEST_S = 60 * 86_400;

  private final WorkloadInput input;
  private final List<Settings> entries;
  private final NavigableMap<Integer, Settings> bySize = new TreeMap<>();
  private final Map<Integer, ReplaySpec.Pattern> patterns = new HashMap<>();
  private final Map<String, TextFile> files = new LinkedHashMap<>();

  JobLogReader(WorkloadInput input) {
    this.input = input;
    entries = entries(input.settings());
    if (entries.isEmpty()) {
      throw input
          .settings()
          .refuse(
              JobKeys.PATTERNS,
              "missing; a log does not say what its jobs send, so add [{ min-gpus = 16, workload {"
                  + " type = collective, op = all-reduce, size = 256MiB } }]");
    }
    for (Settings entry : entries) {
      entry.addDefault(JobKeys.MIN_GPUS, "1");
      if (bySize.put(entry.get(JobKeys.MIN_GPUS), entry) != null) {
        throw entry.refuse(JobKeys.MIN_GPUS, "another entry has the same; give each its own");
      }
    }
  }

  static boolean isGiven(Settings settings) {
    return settings.isGiven(JobKeys.LOG_FILE) || settings.isGiven(JobKeys.PATTERNS);
  }

  static List<Settings> entries(Settings settings) {
    return settings.blocks(JobKeys.PATTERNS, SCHEMA, MOST_PATTERNS);
  }

  ReplaySpec read() {
    Settings settings = input.settings();
    settings.addDefault(JobKeys.LOG_PLACEMENT, "as-logged");
    settings.addDefault(JobKeys.LOG_FORMAT, "sacct");
    TextFile file = input.folder().openFor(settings, JobKeys.LOG_FILE, MAX_MEBIBYTES);
    input.save(JobKeys.LOG_FILE, settings.get(JobKeys.LOG_FORMAT) + ".txt", file.text());
    List<SacctReader.LoggedJob> logged = SacctReader.read(file, input.warnings());
    Optional<FreeGpus.Strategy> strategy = settings.get(JobKeys.LOG_PLACEMENT);
    HostGpus hosts =
        new HostGpus(
            input.cluster(),
            logged.stream().flatMap(job -> job.hosts().stream()).distinct().toList());
    hosts
        .note()
        .filter(any -> strategy.isEmpty())
        .ifPresent(note -> input.warnings().accept(file.name() + ": " + note));
    Map<String, List<Integer>> known = new HashMap<>();
    Multiset<String> ids = HashMultiset.create();
    List<ReplaySpec.Job> jobs = new ArrayList<>();
    for (SacctReader.LoggedJob job : logged) {
      if (job.endS() > LONGEST_S) {
        throw job.line()
            .refuse("it ends over 60 days after the first job began; replay a shorter time");
      }
      GpuRequest request =
          job.line()
              .value(
                  "NodeList",
                  "",
                  any -> requestOf(job, strategy, host -> known.computeIfAbsent(host, hosts::of)));
      // A job that was queued again is in the log once for each time that it ran.
      int earlier = ids.add(job.id(), 1);
      jobs.add(
          new ReplaySpec.Job(
              job.id() + (earlier == 0 ? "" : "#" + (earlier + 1)),
              timeOf(job.startS()),
              Optional.of(timeOf(job.endS() - job.startS())),
              request,
              patternOf(job, request.count())));
    }
    files.values().forEach(input.savedFiles());
    long silent =
        jobs.stream()
            .filter(
                job ->
                    job.pattern().isEmpty()
                        && job.request().count() > input.topology().gpusPerNode())
            .count();
    if (silent > 0) {
      input
          .warnings()
          .accept(
              settings.placeOf(JobKeys.PATTERNS)
                  + ": "
                  + Words.count(silent)
                  + " jobs that span nodes are below every min-gpus, and send nothing");
    }
    return new ReplaySpec(List.copyOf(jobs));
  }

  private GpuRequest requestOf(
      SacctReader.LoggedJob job,
      Optional<FreeGpus.Strategy> strategy,
      Function<String, List<Integer>> gpusOf) {
    Topology topology = input.topology();
    GpuRequest request;
    if (strategy.isEmpty()) {
      List<List<Integer>> hosts = job.hosts().stream().map(gpusOf).toList();
      request =
          new GpuRequest.OnHosts(
              job.gpus().orElse(hosts.stream().mapToInt(List::size).sum()), hosts);
    } else {
      int count = job.gpus().orElse(job.hosts().size() * HostGpus.gpusEach(topology));
      request =
          Optional.ofNullable(bySize.floorEntry(count))
              .map(
                  entry ->
                      GpuRequest.Picked.of(
                          entry.getValue(),
                          count,
                          strategy.get(),
                          OptionalInt.empty(),
                          topology.gpusPerNode()))
              .orElse(
                  new GpuRequest.Picked(
                      count, strategy.get(), OptionalInt.empty(), OptionalInt.empty()));
    }
    var unused = request.take(new FreeGpus(topology, input.gpus(), 0));
    return request;
  }

  /** One GPU has nobody to send to. */
  private Optional<ReplaySpec.Pattern> patternOf(SacctReader.LoggedJob job, int gpus) {
    try {
      return Optional.ofNullable(bySize.floorEntry(gpus))
          .filter(any -> gpus > 1)
          .map(Map.Entry::getValue)
          .map(
              entry ->
                  patterns.computeIfAbsent(
                      gpus,
                      any ->
                          entry.readAgain(
                              copy ->
                                  ReplaySpec.Pattern.read(
                                      input
                                          .forJob(copy, entries.indexOf(entry), gpus)
                                          .savingTo(file -> files.put(file.name(), file)),
                                      true))));
    } catch (BadInputException e) {
      throw job.line()
          .refuse(
              "job "
                  + job.id()
                  + " has "
                  + Words.count(gpus)
                  + " GPUs, which its workload does not suit: "
                  + e.getMessage());
    }
  }

  private static Time timeOf(double seconds) {
    return new Time(Math.round(seconds * 1e3) * (Time.SECOND_PS / 1000));
  }
}
