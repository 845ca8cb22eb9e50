package weft.experiment.sweep;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.input.BadInputException;
import weft.input.Words;

/** One {@code --vary}: a key, and the values that it takes in turn. */
public record Axis(String key, List<String> values) {
  public static final int MOST_RUNS = 10_000;

  /** Reads {@code key=a,b,c}. A comma within brackets or quotes belongs to its value. */
  public static Axis parse(String text) {
    String[] halves = text.split("=", 2);
    List<String> values = new ArrayList<>();
    StringBuilder value = new StringBuilder();
    int depth = 0;
    boolean quoted = false;
    for (char next : (halves[halves.length - 1] + ",").toCharArray()) {
      quoted ^= next == '"';
      depth += quoted ? 0 : next == '[' || next == '{' ? 1 : next == ']' || next == '}' ? -1 : 0;
      if (next == ',' && depth == 0 && !quoted) {
        values.add(value.toString().strip());
        value.setLength(0);
      } else {
        value.append(next);
      }
    }
    if (halves.length < 2 || halves[0].isBlank() || !value.isEmpty() || values.contains("")) {
      throw new BadInputException(
          "--vary " + Words.quote(text),
          "write it as key=a,b,c, such as cluster.gpus=64,128, with every bracket and quote"
              + " closed");
    }
    return new Axis(
        halves[0].strip().toLowerCase(Locale.ROOT).replace('_', '-'),
        values.stream().distinct().toList());
  }

  /**
   * Every combination of the axes' values, the last axis changing fastest. Each will run on so many
   * seeds.
   */
  public static List<Map<String, String>> combinations(List<Axis> axes, int seeds) {
    if (axes.stream().map(Axis::key).distinct().count() < axes.size()) {
      throw new BadInputException(
          "--vary", "a key is given twice; put all of its values in one list");
    }
    if (axes.stream().mapToDouble(axis -> axis.values.size()).reduce(seeds, (a, b) -> a * b)
        > MOST_RUNS) {
      throw new BadInputException(
          "--vary",
          "the combinations are over the limit of "
              + Words.count(MOST_RUNS)
              + " runs; vary less at once");
    }
    return Lists.cartesianProduct(axes.stream().map(Axis::values).toList()).stream()
        .map(
            values -> {
              Map<String, String> settings = new LinkedHashMap<>();
              IntStream.range(0, axes.size())
                  .forEach(i -> settings.put(axes.get(i).key(), values.get(i)));
              return settings;
            })
        .toList();
  }

  /** Whether some things differ only in a key's value, and all such have the same effect. */
  public static <T> boolean changesNothing(
      String key,
      List<T> things,
      Function<T, Map<String, String>> settings,
      Function<T, Object> effect) {
    List<List<T>> alike =
        things.stream()
            .collect(
                Collectors.groupingBy(
                    thing -> Maps.filterKeys(settings.apply(thing), other -> !other.equals(key))))
            .values()
            .stream()
            .filter(some -> some.size() > 1)
            .toList();
    return !alike.isEmpty()
        && alike.stream().allMatch(some -> some.stream().map(effect).distinct().count() == 1);
  }
}
