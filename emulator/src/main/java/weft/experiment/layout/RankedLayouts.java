package weft.experiment.layout;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.input.Words;
import weft.output.chart.Figures;
import weft.output.chart.Units;
import weft.output.text.Json;
import weft.output.text.Table;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadReport;

/**
 * What {@code weft plan} finds, field for field as its JSON has it.
 *
 * @param fitting how many layouts fit the GPUs
 * @param layouts the best first
 */
public record RankedLayouts(int fitting, int emulated, List<Entry> layouts) {
  /** One layout, with its workload's block of the result. */
  public record Entry(
      Map<String, Object> set, String status, @JsonUnwrapped WorkloadBlock workload) {}

  static List<String> settingsOf(Map<String, Object> set) {
    return set.entrySet().stream().map(each -> each.getKey() + "=" + each.getValue()).toList();
  }

  public RankedLayouts top(int count) {
    return new RankedLayouts(fitting, emulated, layouts.stream().limit(count).toList());
  }

  public String text() {
    return table() + "\n" + advice();
  }

  public Table table() {
    List<String> keys =
        layouts.stream().flatMap(entry -> entry.set.keySet().stream()).distinct().toList();
    List<WorkloadReport.Headline> figures =
        layouts.get(0).workload.report().map(WorkloadReport::headlines).orElse(List.of());
    Table table =
        new Table(
            Streams.concat(
                    keys.stream().map(key -> key.replace("workload.", "")),
                    Stream.of("status"),
                    figures.stream().map(WorkloadReport.Headline::heading))
                .toArray(String[]::new));
    for (Entry entry : layouts) {
      JsonNode fields = Json.tree(entry);
      table.add(
          Streams.concat(
                  keys.stream().map(key -> entry.set.getOrDefault(key, "-").toString()),
                  Stream.of(entry.status),
                  figures.stream()
                      .map(
                          figure -> {
                            JsonNode value = fields.at("/" + figure.field().replace('.', '/'));
                            return value.isNumber() ? figure.text().apply(value.asDouble()) : "-";
                          }))
              .toArray(String[]::new));
    }
    return table;
  }

  /** The time of each layout that is an answer. */
  public String svg() {
    return Figures.row(
        List.of(),
        "Time of a step, or of the slowest requests",
        layouts.stream()
            .map(
                entry -> {
                  double us =
                      entry
                          .workload
                          .report()
                          .filter(any -> entry.status.equals(Result.COMPLETED))
                          .map(report -> report.tailUs().orElse(1e6 * report.stepS(0)))
                          .orElse(0.0);
                  return new Figures.Bar(
                      String.join(" ", settingsOf(entry.set)).replace("workload.", ""),
                      us,
                      us > 0 ? Units.MICROS.apply(us) : entry.status);
                })
            .toList());
  }

  public String advice() {
    return "Of "
        + Words.count(fitting)
        + " layouts that fit, "
        + Words.count(emulated)
        + " were emulated. The best is\n  "
        + settingsOf(layouts.get(0).set).stream()
            .map(setting -> "--set " + setting)
            .collect(Collectors.joining(" "))
        + "\n";
  }
}
