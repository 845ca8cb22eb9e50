package weft.experiment.sweep;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.input.BadInputException;
import weft.input.Words;
import weft.workload.core.WorkloadReport;

/**
 * The fields of the results that a table of designs shows: what their workloads are judged by, and
 * those that were asked for.
 */
final class Columns {

  private static final int DIGITS = 6;

  private final Map<String, WorkloadReport.Headline> byHeading = new LinkedHashMap<>();
  private final IdentityHashMap<Design, Map<String, JsonNode>> values = new IdentityHashMap<>();

  /** Refuses a field that no result has. */
  Columns(List<Design> all, List<String> asked) {
    List<WorkloadReport.Headline> extra = asked.stream().map(Columns::plain).toList();
    all.forEach(design -> ownOf(design).forEach(column -> byHeading.put(column.heading(), column)));
    extra.forEach(column -> byHeading.put(column.heading(), column));
    for (Design design : all) {
      List<JsonNode> seeds = design.seeds().stream().map(Outcome::fields).toList();
      Map<String, JsonNode> own = new HashMap<>();
      // The same job has another position in another design, if it is there at all.
      Stream.concat(
              byHeading.values().stream()
                  .filter(column -> !column.field().startsWith("jobs.") || extra.contains(column)),
              ownOf(design))
          .forEach(
              column ->
                  valueOf(column.field(), seeds)
                      .ifPresent(value -> own.put(column.heading(), value)));
      values.put(design, own);
    }
    Optional<Design> complete =
        all.stream().filter(design -> design.status().equals(Result.COMPLETED)).findFirst();
    for (WorkloadReport.Headline column : extra) {
      if (complete.isPresent()
          && values.values().stream().noneMatch(own -> own.containsKey(column.heading()))) {
        throw new BadInputException(
            "--columns " + Words.quote(column.field()),
            "no result has such a field; "
                + Words.nearest(
                        column.field(),
                        fieldsOf("", complete.get().seeds().get(0).fields()).toList())
                    .map(near -> "did you mean " + Words.quote(near) + "?")
                    .orElse("docs/reference/results.md lists them"));
      }
    }
  }

  List<WorkloadReport.Headline> all() {
    return List.copyOf(byHeading.values());
  }

  /**
   * The name of a column for programs. A job goes by its own name, as its position may differ
   * between designs.
   */
  static String nameOf(WorkloadReport.Headline column) {
    return column.heading().equals(column.field())
        ? column.field()
        : column
            .field()
            .replaceFirst(
                "^jobs\\.\\d+",
                Matcher.quoteReplacement("jobs." + column.heading().replace("\"", "")));
  }

  /** A figure is the mean over the seeds. */
  Optional<JsonNode> valueOf(Design design, WorkloadReport.Headline column) {
    return Optional.ofNullable(values.getOrDefault(design, Map.of()).get(column.heading()));
  }

  String textOf(Design design, WorkloadReport.Headline column) {
    return valueOf(design, column)
        .map(value -> value.isNumber() ? column.text().apply(value.asDouble()) : value.asText())
        .orElse("-");
  }

  private static Stream<WorkloadReport.Headline> ownOf(Design design) {
    return design.seeds().stream().limit(1).flatMap(seed -> seed.headlines().stream());
  }

  private static WorkloadReport.Headline plain(String typed) {
    String field =
        typed.strip().toLowerCase(Locale.ROOT).replace('-', '_').replaceAll("\\[(\\d+)]", ".$1");
    return new WorkloadReport.Headline(
        field,
        field,
        value ->
            value == Math.rint(value)
                ? Words.count((long) value)
                : BigDecimal.valueOf(value)
                    .round(new MathContext(DIGITS))
                    .stripTrailingZeros()
                    .toPlainString());
  }

  private static Optional<JsonNode> valueOf(String field, List<JsonNode> seeds) {
    List<JsonNode> found =
        seeds.stream()
            .map(seed -> seed.at("/" + field.replace('.', '/')))
            .filter(JsonNode::isValueNode)
            .toList();
    return found.size() > 1 && found.get(0).isNumber()
        ? Optional.of(
            DoubleNode.valueOf(
                found.stream().mapToDouble(JsonNode::asDouble).average().orElseThrow()))
        : found.stream().findFirst();
  }

  private static Stream<String> fieldsOf(String path, JsonNode node) {
    if (node.isArray()) {
      return node.isEmpty() ? Stream.of() : fieldsOf(path + ".0", node.get(0));
    }
    return node.isObject()
        ? node.properties().stream()
            .flatMap(
                each ->
                    fieldsOf((path.isEmpty() ? "" : path + ".") + each.getKey(), each.getValue()))
        : Stream.of(path);
  }
}
