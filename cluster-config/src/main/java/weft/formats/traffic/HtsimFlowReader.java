package weft.formats.traffic;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;
import weft.traffic.Flow;
import weft.traffic.ListedTraffic;
import weft.traffic.Traffic;
import weft.traffic.Trigger;

/** Reads htsim's connection matrices ({@code .cm}), with their triggers. */
public final class HtsimFlowReader {
  private static final Pattern SPACES = Pattern.compile("\\h+");
  private static final Pattern ARROW = Pattern.compile("\\h*->\\h*");
  private static final Pattern ENDS = Pattern.compile("(\\d{1,9})->(\\d{1,9})");
  private static final List<String> COUNTS =
      List.of("nodes", "connections", "triggers", "failures");
  private static final List<String> FLOW_WORDS =
      List.of("id", "start", "size", "trigger", "send_done_trigger", "recv_done_trigger", "prio");
  private static final List<String> TRIGGER_WORDS =
      List.of("id", "count", "oneshot", "multishot", "barrier");
  private static final Function<String, Long> ID = Values.whole(1, Integer.MAX_VALUE);
  private static final Function<String, Long> SIZE = Values.whole(1, 1L << 40);
  private static final Function<String, Double> START_PS = Values.number(0, 1e18);

  private final TextFile file;
  private final int gpus;
  private final Consumer<String> warnings;
  private final Map<String, Count> counts = new HashMap<>();
  private final List<Flow> flows = new ArrayList<>();
  private final List<Integer> flowLines = new ArrayList<>();
  private final Map<Long, Draft> triggers = new LinkedHashMap<>();
  private int line;
  private final FailedLinks failedLinks;
  private int failures;

  private record Count(long stated, int line) {}

  /** A trigger, which flows may name before its own line defines it. */
  private static final class Draft {
    final int position;
    final int firstLine;
    final List<Flow> targets = new ArrayList<>();
    Trigger.@Nullable Kind kind;
    int count;

    Draft(int position, int firstLine) {
      this.position = position;
      this.firstLine = firstLine;
    }
  }

  /** Takes the links that a file says have failed. */
  public interface FailedLinks {
    /** Throws {@link BadValueException} if there is no such link. */
    void add(int spine, int uplink);
  }

  private HtsimFlowReader(
      TextFile file, int gpus, Consumer<String> warnings, FailedLinks failedLinks) {
    this.failedLinks = failedLinks;
    this.file = file;
    this.gpus = gpus;
    this.warnings = warnings;
  }

  /** Reads the flows of a file for a cluster of {@code gpus}. */
  public static Traffic read(
      TextFile file, int gpus, Consumer<String> warnings, FailedLinks failedLinks) {
    HtsimFlowReader reader = new HtsimFlowReader(file, gpus, warnings, failedLinks);
    file.text().lines().forEachOrdered(reader::readLine);
    return reader.finish();
  }

  private void readLine(String text) {
    line++;
    int comment = text.indexOf('#');
    String content =
        SPACES.matcher(comment < 0 ? text : text.substring(0, comment)).replaceAll(" ").strip();
    if (content.isEmpty()) {
      return;
    }
    List<String> words =
        List.of(ARROW.matcher(content.toLowerCase(Locale.ROOT)).replaceAll("->").split(" "));
    String first = words.get(0);
    Matcher ends = ENDS.matcher(first);
    if (ends.matches()) {
      readFlow(gpu(ends.group(1)), gpu(ends.group(2)), pairs(words, FLOW_WORDS));
    } else if (COUNTS.contains(first) && words.size() == 2) {
      counts.put(
          first, new Count(value(first, words.get(1), Values.whole(0, Integer.MAX_VALUE)), line));
    } else if (first.equals("trigger") && words.contains("id")) {
      readTrigger(pairs(words, TRIGGER_WORDS));
    } else if (first.equals("failure") && words.contains("switch_id")) {
      readFailure(pairs(words, List.of("switch_type", "switch_id", "link_id")));
    } else if (counts.isEmpty() && flows.isEmpty() && !first.contains("->")) {
      warnings.accept(place(line) + ": skipped " + Words.quote(content) + " as a title");
    } else {
      throw refuse(
          line,
          Words.quote(content)
              + " is not a count, a trigger or a flow such as \"0->1 start 0 size 2000000\"");
    }
  }

  private int gpu(String digits) {
    int gpu = Integer.parseInt(digits);
    if (gpu >= gpus) {
      throw refuse(
          line,
          "there is no gpu/"
              + gpu
              + ": the cluster has gpu/0 to gpu/"
              + (gpus - 1)
              + "; raise cluster.gpus or change the flow");
    }
    Count nodes = counts.get("nodes");
    if (nodes != null && gpu >= nodes.stated()) {
      throw refuse(
          line,
          "there is no node " + gpu + ": line " + nodes.line() + " says Nodes " + nodes.stated());
    }
    return gpu;
  }

  /** The words after a line's first, as names with their values. A trigger's kind has no value. */
  private Map<String, String> pairs(List<String> words, List<String> known) {
    Map<String, String> pairs = new HashMap<>();
    Iterator<String> rest = words.subList(1, words.size()).iterator();
    while (rest.hasNext()) {
      String name = rest.next();
      if (!known.contains(name)) {
        throw refuse(line, Words.notOneOf(name, known));
      }
      boolean bare = name.endsWith("shot") || name.equals("barrier");
      if (!bare && !rest.hasNext()) {
        throw refuse(line, name + " has no value; is the line cut short?");
      }
      if (pairs.put(name, bare ? "" : rest.next()) != null) {
        throw refuse(line, name + " is given twice; keep one");
      }
    }
    return pairs;
  }

  private void readFlow(int src, int dst, Map<String, String> pairs) {
    if (src == dst) {
      throw refuse(line, "gpu/" + src + " sends to itself; a flow needs two GPUs");
    }
    if (pairs.containsKey("start") == pairs.containsKey("trigger")) {
      throw refuse(
          line, "a flow needs either \"start PICOSECONDS\" or \"trigger ID\", and not both");
    }
    long bytes = value("size", pairs.get("size"), SIZE);
    long startPs = Math.round(value("start", pairs.getOrDefault("start", "0"), START_PS));
    Flow flow =
        new Flow(
            flows.size(),
            src,
            dst,
            bytes,
            value(
                "prio",
                pairs.getOrDefault("prio", "2000000"),
                Values.integer(0, Integer.MAX_VALUE)),
            startPs,
            position(pairs, "trigger"),
            position(pairs, "send_done_trigger"),
            position(pairs, "recv_done_trigger"));
    if (flow.startTrigger() != Flow.NO_TRIGGER) {
      draft(pairs, "trigger").targets.add(flow);
    }
    flows.add(flow);
    flowLines.add(line);
  }

  private void readTrigger(Map<String, String> pairs) {
    Draft draft = draft(pairs, "id");
    List<Trigger.Kind> kinds =
        Stream.of(Trigger.Kind.values()).filter(kind -> pairs.containsKey(Words.of(kind))).toList();
    if (kinds.size() != 1) {
      throw refuse(line, "a trigger is one of oneshot, multishot or \"barrier count N\"");
    }
    if (draft.kind != null) {
      throw refuse(line, "trigger " + pairs.get("id") + " is defined twice; keep one");
    }
    draft.kind = kinds.get(0);
    if (draft.kind == Trigger.Kind.BARRIER) {
      draft.count = value("count", pairs.get("count"), ID).intValue();
    }
  }

  private void readFailure(Map<String, String> pairs) {
    if (!"agg".equals(pairs.get("switch_type"))) {
      throw refuse(
          line,
          "as in htsim, only switch_type AGG can fail here; use the scenario's faults for other"
              + " links");
    }
    Function<String, Integer> index = Values.integer(0, 1_000_000);
    try {
      failedLinks.add(
          value("switch_id", pairs.get("switch_id"), index),
          value("link_id", pairs.get("link_id"), index));
    } catch (BadValueException e) {
      throw e.at(place(line), "failure");
    }
    failures++;
  }

  private int position(Map<String, String> pairs, String name) {
    return pairs.containsKey(name) ? draft(pairs, name).position : Flow.NO_TRIGGER;
  }

  private Draft draft(Map<String, String> pairs, String name) {
    return triggers.computeIfAbsent(
        value(name, pairs.get(name), ID), id -> new Draft(triggers.size(), line));
  }

  private <T> T value(String name, @Nullable String text, Function<String, T> parser) {
    if (text == null) {
      throw refuse(line, name + " is missing");
    }
    try {
      return parser.apply(text);
    } catch (BadValueException e) {
      throw e.at(place(line), name);
    }
  }

  private Traffic finish() {
    if (flows.isEmpty()) {
      throw new BadInputException(
          file.name(), "no flows were found; a flow reads \"0->1 start 0 size 2000000\"");
    }
    List<Trigger> defined = new ArrayList<>();
    triggers.forEach(
        (id, draft) -> {
          if (draft.kind == null) {
            throw refuse(
                draft.firstLine,
                "trigger "
                    + id
                    + " is not defined; add a line such as \"trigger id "
                    + id
                    + " oneshot\"");
          }
          defined.add(new Trigger(draft.kind, draft.count, List.copyOf(draft.targets)));
        });
    checkCount("connections", flows.size());
    checkCount("triggers", defined.size());
    checkCount("failures", failures);
    ListedTraffic traffic = new ListedTraffic(flows, defined);
    traffic
        .firstFlowThatNeverStarts()
        .ifPresent(
            flow -> {
              throw refuse(
                  flowLines.get((int) flow.id()),
                  "this flow would never start: too few of the flows that do run activate its"
                      + " trigger");
            });
    return traffic;
  }

  private void checkCount(String what, int found) {
    Count count = counts.get(what);
    if (count != null && count.stated() != found) {
      throw refuse(
          count.line(),
          "the header says "
              + count.stated()
              + " "
              + what
              + " but the file has "
              + found
              + "; is it cut short?");
    }
  }

  private String place(int atLine) {
    return file.name() + ":" + atLine;
  }

  private BadInputException refuse(int atLine, String cause) {
    return new BadInputException(place(atLine), cause);
  }
}
