package weft.formats.log;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import weft.input.BadInputException;
import weft.input.CsvTable;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;

/** The logs that a fleet's failures can be read from. */
public enum FailureFormat {
  CSV,
  INFINITEHBD;

  private static final int MOST_FAULTS = 1_000_000;
  private static final double DAY_S = 86_400;

  /**
   * A time for which a host is down, in seconds from the beginning of the log. It may have no end.
   */
  public record Outage(InputLine line, String host, double startS, double endS) {}

  /** The outages, by their starts. */
  public List<Outage> read(TextFile file, Consumer<String> warnings) {
    List<Outage> outages = this == CSV ? ofTable(file, warnings) : ofEvents(file);
    if (outages.isEmpty()) {
      throw new BadInputException(file.name(), "it has no failures; is the file whole?");
    }
    return outages.stream().sorted(Comparator.comparingDouble(Outage::startS)).toList();
  }

  /** The log begins with its first failure. */
  private static List<Outage> ofTable(TextFile file, Consumer<String> warnings) {
    List<Outage> outages = new ArrayList<>();
    for (CsvTable.Row row :
        CsvTable.read(file, List.of("node", "start", "end"), MOST_FAULTS, warnings)) {
      Outage outage =
          new Outage(
              row.line(),
              row.text("node"),
              row.value("start", Timestamps::seconds),
              row.text("end").isEmpty()
                  ? Double.POSITIVE_INFINITY
                  : row.value("end", Timestamps::seconds));
      if (outage.host.isEmpty() || outage.endS < outage.startS) {
        throw row.line()
            .refuse(
                outage.host.isEmpty()
                    ? "the node is missing"
                    : "it ends before it starts; are the two times swapped?");
      }
      outages.add(outage);
    }
    double firstS = outages.stream().mapToDouble(Outage::startS).min().orElse(0);
    return outages.stream()
        .map(each -> new Outage(each.line, each.host, each.startS - firstS, each.endS - firstS))
        .toList();
  }

  /** Each end closes the oldest open fault of its host. */
  private static List<Outage> ofEvents(TextFile file) {
    List<Outage> outages = new ArrayList<>();
    Map<String, Deque<Outage>> open = new LinkedHashMap<>();
    for (Outage event :
        eventsIn(file).stream()
            .sorted(Comparator.comparingDouble(each -> Math.min(each.startS, each.endS)))
            .toList()) {
      Deque<Outage> own = open.computeIfAbsent(event.host, host -> new ArrayDeque<>());
      if (Double.isFinite(event.startS)) {
        own.add(event);
      } else if (own.isEmpty()) {
        throw event.line.refuse(
            "this ends a fault of "
                + Words.quote(event.host)
                + ", which has none; is its fault_start missing?");
      } else {
        Outage begun = own.remove();
        outages.add(new Outage(begun.line, begun.host, begun.startS, event.endS));
      }
    }
    open.values().forEach(outages::addAll);
    return outages;
  }

  /** Each with only its start, or only its end. */
  private static List<Outage> eventsIn(TextFile file) {
    List<Outage> events = new ArrayList<>();
    try (JsonParser parser = new ObjectMapper().createParser(file.text())) {
      boolean isList = parser.nextToken() == JsonToken.START_ARRAY;
      while (isList
          && parser.nextToken() == JsonToken.START_OBJECT
          && events.size() < 2 * MOST_FAULTS) {
        events.add(
            eventOf(
                new InputLine(file, parser.currentLocation().getLineNr(), ""),
                parser.readValueAsTree()));
      }
      if (!isList || parser.currentToken() != JsonToken.END_ARRAY || parser.nextToken() != null) {
        throw new BadInputException(
            file.name() + ":" + parser.currentLocation().getLineNr(),
            "the log must be one JSON list of up to " + Words.count(2 * MOST_FAULTS) + " events");
      }
    } catch (IOException e) {
      throw new BadInputException(
          file.name()
              + (e instanceof JsonProcessingException json && json.getLocation() != null
                  ? ":" + json.getLocation().getLineNr()
                  : ""),
          "this is not JSON; is the file cut short?");
    }
    return events;
  }

  private static Outage eventOf(InputLine line, JsonNode event) {
    String host = event.path("node_id").asText("");
    if (host.isEmpty()) {
      throw line.refuse("this event has no node_id");
    }
    double atS =
        DAY_S
            * line.value("event_time", event.path("event_time").asText(""), Values.number(0, 1e5));
    boolean starts =
        line.value(
                "event_type",
                event.path("event_type").asText(""),
                Values.oneOf(List.of("fault-start", "fault-end")))
            .equals("fault-start");
    return new Outage(
        line,
        host,
        starts ? atS : Double.POSITIVE_INFINITY,
        starts ? Double.POSITIVE_INFINITY : atS);
  }
}
