package weft.formats.trace;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToIntBiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;
import weft.trace.RankGroup;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.trace.TraceLinker;
import weft.traffic.Operation;

/**
 * Reads SimAI's workloads from AICB. Every rank goes through the layers forwards and then
 * backwards. It waits for the collectives of those passes, while those of the weight gradients run
 * beside them.
 */
public final class AicbReader {
  private static final int WORDS = 12;
  private static final Pattern SETTING = Pattern.compile("(\\w+) ?:? (\\d+)");
  private static final Map<String, Operation> OPERATIONS =
      Map.of(
          "allreduce",
          Operation.ALL_REDUCE,
          "allgather",
          Operation.ALL_GATHER,
          "reducescatter",
          Operation.REDUCE_SCATTER,
          "alltoall",
          Operation.ALL_TO_ALL);

  /** Positions in the list of groups. */
  private static final int TENSOR = 0;

  private static final int DATA = 1;
  private static final int EXPERT = 2;
  private static final int EXPERT_DATA = 3;

  /** Where the compute time, the collective and the bytes of each pass begin in a layer's line. */
  private static final int FORWARD = 2;

  private static final int INPUT_GRADIENT = 5;
  private static final int WEIGHT_GRADIENT = 8;
  private static final int NOTHING = -1;

  private final Script script = new Script();
  private final List<RankGroup> groups;

  private AicbReader(List<RankGroup> groups) {
    this.groups = groups;
  }

  /**
   * It runs on one pipeline stage's share of the file's GPUs, or on {@code gpus} if those are
   * fewer.
   */
  public static Trace read(TextFile file, int gpus, Consumer<String> warnings) {
    List<InputLine> lines = InputLine.of(file, true).toList();
    int first =
        (int)
            lines.stream()
                .takeWhile(
                    line ->
                        !line.text().toLowerCase(Locale.ROOT).contains("model_parallel_npu_group"))
                .count();
    if (first + 1 >= lines.size()) {
      throw new BadInputException(
          file.name(),
          "there is no header with model_parallel_NPU_group and a count after it; is the file cut"
              + " short, or workload.format wrong?");
    }
    lines.subList(0, first).forEach(title -> warnings.accept(title.asTitle()));
    InputLine header = lines.get(first);
    Map<String, String> given =
        SETTING
            .matcher(header.text().toLowerCase(Locale.ROOT).replace(":", ": ").replace("  ", " "))
            .results()
            .collect(
                Collectors.toMap(
                    each -> each.group(1), each -> each.group(2), (one, other) -> other));
    ToIntBiFunction<String, Integer> setting =
        (name, otherwise) ->
            header.value(
                name, given.getOrDefault(name, otherwise.toString()), Values.integer(1, 1 << 20));
    int tp = setting.applyAsInt("model_parallel_npu_group", 0);
    int ep = setting.applyAsInt("ep", 1);
    int all = setting.applyAsInt("all_gpus", gpus);
    int ranks = Math.min(gpus, all / setting.applyAsInt("pp", 1));
    if (ranks == 0 || ranks % ((long) tp * ep) != 0) {
      throw header.refuse(
          "its groups need a multiple of "
              + Words.count((long) tp * ep)
              + " GPUs, and there are "
              + ranks
              + "; set cluster.gpus");
    }
    if (ranks < all) {
      warnings.accept(
          header.place()
              + ": it runs on "
              + Words.count(ranks)
              + " of its "
              + Words.count(all)
              + " GPUs, as one pipeline stage with "
              + ranks / tp
              + " data-parallel copies");
    }
    AicbReader reader =
        new AicbReader(
            List.of(
                RankGroup.strided(1, tp),
                RankGroup.strided(tp, ranks / tp),
                RankGroup.strided(tp, ep),
                RankGroup.strided(tp * ep, ranks / tp / ep)));
    reader.addPasses(layers(lines.get(first + 1), lines.subList(first + 2, lines.size())));
    return TraceLinker.link(file.name(), ranks, List.of(reader.script), reader.groups);
  }

  private static List<InputLine> layers(InputLine count, List<InputLine> layers) {
    int counted =
        count.value(
            "the count of layers", count.text(), Values.integer(1, Trace.MOST_TASKS / WORDS));
    for (InputLine layer : layers) {
      if (layer.words().size() != WORDS) {
        throw layer.isNot("a layer of " + WORDS + " fields; is the line cut short?");
      }
    }
    if (counted != layers.size()) {
      throw count.refuse(
          "this counts "
              + counted
              + " layers but the file has "
              + layers.size()
              + "; is it cut short?");
    }
    return layers;
  }

  private void addPasses(List<InputLine> layers) {
    int last = NOTHING;
    for (InputLine layer : layers) {
      last = collective(layer, FORWARD, TENSOR, compute(layer, FORWARD, Task.Compute.GPU, last));
    }
    for (InputLine layer : Lists.reverse(layers)) {
      last =
          collective(
              layer,
              INPUT_GRADIENT,
              TENSOR,
              compute(layer, INPUT_GRADIENT, Task.Compute.GPU, last));
      last = compute(layer, WEIGHT_GRADIENT, Task.Compute.GPU, last);
      int summed = collective(layer, WEIGHT_GRADIENT, DATA, last);
      if (summed != last) {
        compute(layer, WORDS - 1, Task.Compute.GPU + 1, summed);
      }
    }
  }

  private int compute(InputLine layer, int word, int stream, int after) {
    long ps =
        Math.round(
            1000
                * layer.value(
                    "a time", layer.words().get(word), Values.number(0, Trace.LONGEST_PS / 1e3)));
    return add(layer, new Task.Compute(ps, stream), after);
  }

  /** Adds the pass's collective. Returns {@code after} if the pass has none. */
  private int collective(InputLine layer, int pass, int usualGroup, int after) {
    String[] name = layer.words().get(pass + 1).toLowerCase(Locale.ROOT).split("_", 2);
    long bytes =
        layer.value("a size", layer.words().get(pass + 2), Values.whole(0, Trace.LARGEST_BYTES));
    Operation op =
        OPERATIONS.get(
            layer.value(
                "a collective",
                name[0],
                Values.oneOf(
                    List.of("none", "allreduce", "allgather", "reducescatter", "alltoall"))));
    int group =
        name.length == 1
            ? usualGroup
            : layer.value("a group", name[1], Values.oneOf(List.of("ep", "dp-ep"))).equals("ep")
                ? EXPERT
                : EXPERT_DATA;
    return op == null || bytes == 0 || groups.get(group).size() == 1
        ? after
        : add(layer, new Task.Collective(op, bytes, group), after);
  }

  private int add(InputLine layer, Task task, int after) {
    int position = script.add(Words.quote(layer.words().get(0)), task);
    if (after != NOTHING) {
      script.require(position, after, true);
    }
    return position;
  }
}
