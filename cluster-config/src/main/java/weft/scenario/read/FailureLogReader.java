package weft.scenario.read;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import weft.formats.log.FailureFormat;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.CampaignKeys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.FailureLog;
import weft.settings.Settings;

/** Reads {@code campaign.failures}. */
final class FailureLogReader {
  private static final int MAX_MEBIBYTES = 128;
  private static final String SAVED_NAME = "failures.txt";

  private FailureLogReader() {}

  static Optional<FailureLog> read(
      Settings settings,
      ScenarioFolder folder,
      ClusterSpec cluster,
      Consumer<TextFile> saved,
      Consumer<String> warnings) {
    CampaignKeys keys = ScenarioSchema.CAMPAIGN;
    if (!settings.isGiven(keys.logFile())) {
      return Optional.empty();
    }
    TextFile file = folder.openFor(settings, keys.logFile(), MAX_MEBIBYTES);
    settings.addDefault(
        keys.logFormat(),
        Words.of(
            settings.get(keys.logFile()).toLowerCase(Locale.ROOT).endsWith(".json")
                ? FailureFormat.INFINITEHBD
                : FailureFormat.CSV));
    settings.saveAs(keys.logFile(), SAVED_NAME);
    saved.accept(new TextFile(SAVED_NAME, file.text()));
    List<FailureFormat.Outage> outages = settings.get(keys.logFormat()).read(file, warnings);
    Map<String, Integer> numbers = new LinkedHashMap<>();
    List<FailureFormat.Outage> firsts =
        outages.stream()
            .filter(each -> numbers.putIfAbsent(keyOf(each), numbers.size()) == null)
            .toList();
    // Without names of its own, a cluster knows only those such as node/3.
    HostGpus named = new HostGpus(cluster, List.of());
    boolean anonymous = firsts.stream().noneMatch(each -> named.has(each.host()));
    int gpusEach = HostGpus.gpusEach(cluster.topology());
    int inCluster = HostGpus.count(cluster.topology());
    int hosts =
        anonymous
            ? settings.given(keys.logHosts()).orElse(Math.max(inCluster, numbers.size()))
            : numbers.size();
    if (hosts < numbers.size()) {
      throw settings.refuse(
          keys.logHosts(),
          "the log names " + Words.count(numbers.size()) + " hosts; give at least as many");
    }
    if (anonymous
        && (settings.get(keys.logFormat()) == FailureFormat.CSV || numbers.size() > inCluster)) {
      warnings.accept(
          file.name()
              + ": the cluster has none of its "
              + Words.count(numbers.size())
              + " names, so each seed deals them to "
              + Words.count(hosts)
              + " hosts, of which the cluster has "
              + Words.count(Math.min(hosts, inCluster))
              + " (campaign.failures.hosts)");
    }
    return Optional.of(
        new FailureLog(
            outages.stream()
                .map(
                    each ->
                        new FailureLog.Outage(
                            numbers.getOrDefault(keyOf(each), 0), each.startS(), each.endS()))
                .toList(),
            anonymous
                ? List.of()
                : firsts.stream()
                    .map(each -> each.line().value("node", each.host(), named::of))
                    .toList(),
            hosts,
            gpusEach));
  }

  private static String keyOf(FailureFormat.Outage outage) {
    return outage.host().toLowerCase(Locale.ROOT);
  }
}
