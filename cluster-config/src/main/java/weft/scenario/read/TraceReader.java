package weft.scenario.read;

import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.formats.trace.AicbReader;
import weft.formats.trace.ChakraReader;
import weft.formats.trace.GoalFormat;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Settings;
import weft.trace.Trace;

/** Reads a workload of {@code type = trace}. Whatever its format, it is saved as GOAL. */
final class TraceReader {
  private static final int MAX_MEBIBYTES = 512;

  /** How far past a missing rank's file to look for others. */
  private static final int RANKS_SOUGHT = 64;

  private TraceReader() {}

  static WorkloadSpec read(
      Settings settings,
      ScenarioFolder folder,
      ClusterSpec cluster,
      int gpus,
      Consumer<String> saved,
      Consumer<String> warnings) {
    String name = settings.get(Keys.FILE);
    settings.addDefault(
        Keys.FORMAT, name.toLowerCase(Locale.ROOT).endsWith(".goal") ? "goal" : "htsim");
    RecoveryReader.refuseShrink(settings, "a trace needs all of its ranks");
    Trace trace =
        switch (settings.get(Keys.FORMAT)) {
          case "goal" ->
              GoalFormat.read(folder.openFor(settings, Keys.FILE, MAX_MEBIBYTES), warnings);
          case "aicb" ->
              AicbReader.read(folder.openFor(settings, Keys.FILE, MAX_MEBIBYTES), gpus, warnings);
          case "chakra" -> chakra(settings, folder, cluster, gpus, warnings);
          default ->
              throw new BadInputException(
                  settings.placeOf(Keys.FORMAT, Keys.FILE),
                  "workload.format: for a trace, set it to chakra, aicb or goal");
        };
    if (trace.ranks() > gpus) {
      throw settings.refuse(
          Keys.GPUS,
          "the trace has "
              + Words.count(trace.ranks())
              + " ranks and the job "
              + Words.count(gpus)
              + " GPUs; raise it");
    }
    String text = GoalFormat.write(trace);
    if (text.length() > MAX_MEBIBYTES << 20) {
      throw settings.refuse(
          Keys.FILE, "written out, the trace is over the limit of " + MAX_MEBIBYTES + " MiB");
    }

    settings.saveAs(Keys.FORMAT, "goal");
    saved.accept(text);
    return new WorkloadSpec.Recorded(
        Words.quote(name),
        trace,
        CollectiveReader.template(settings, cluster.topology()),
        Optional.empty());
  }

  private static Trace chakra(
      Settings settings,
      ScenarioFolder folder,
      ClusterSpec cluster,
      int gpus,
      Consumer<String> warnings) {
    String prefix = settings.get(Keys.FILE).replaceFirst("\\.\\d+\\.et(\\.gz)?$", "");
    IntFunction<Optional<String>> fileOf =
        rank ->
            Stream.of(".et", ".et.gz")
                .map(ending -> prefix + "." + rank + ending)
                .filter(folder::has)
                .findFirst();
    int files =
        (int)
            IntStream.iterate(0, rank -> fileOf.apply(rank).isPresent(), rank -> rank + 1).count();
    boolean gap =
        IntStream.rangeClosed(files + 1, files + RANKS_SOUGHT)
            .anyMatch(rank -> fileOf.apply(rank).isPresent());
    int ranks =
        settings.isGiven(Keys.RANKS)
            ? settings.get(Keys.RANKS)
            : settings.isGiven(Keys.GPUS) || files == 1 ? gpus : files;
    if (files == 0 || (files < ranks && files > 1) || gap) {
      throw settings.refuse(
          Keys.FILE,
          "rank "
              + files
              + " is missing: there is no "
              + Words.quote(prefix + "." + files + ".et")
              + (files == 0 || gap
                  ? " (names are relative to the scenario's folder)"
                  : "; if the trace has only " + files + " ranks, set workload.ranks"));
    }
    if (files == 1 && ranks > 1) {
      warnings.accept(
          settings.placeOf(Keys.FILE)
              + ": there is only rank 0's trace, so all "
              + Words.count(ranks)
              + " ranks run it");
    }
    return new ChakraReader(
            prefix, ranks, cluster.gpuTflops() * cluster.energy().utilisation(), warnings)
        .read(
            files == 1 ? 1 : Math.max(files, ranks),
            rank -> folder.bytes(fileOf.apply(rank).orElseThrow(), MAX_MEBIBYTES));
  }
}
