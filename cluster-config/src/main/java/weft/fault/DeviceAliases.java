package weft.fault;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.BadValueException;
import weft.input.Words;

/** The names that an imported file has for its devices. Case and spaces do not count. */
public final class DeviceAliases {
  public static final DeviceAliases NONE = new DeviceAliases(Map.of(), false, Map.of(), Set.of());

  private final Map<String, String> asWritten;
  private final Map<String, String> byKey = new HashMap<>();
  private final Map<String, String> shown = new HashMap<>();
  private final Map<Integer, List<Integer>> portNumbers;
  private final Set<String> leftOut;

  /**
   * Takes what a file says.
   *
   * @param names from each of its names to Weft's, or to an empty one where several devices share
   *     it
   * @param areShown whether output uses them; a device then goes by the first that is its alone
   * @param portNumbers by device, the physical number of each of its ports on the fabric
   * @param leftOut its names of what is no part of the cluster, and the ports that lead there, as
   *     in {@code leaf/3[65]}
   */
  public DeviceAliases(
      Map<String, String> names,
      boolean areShown,
      Map<Integer, List<Integer>> portNumbers,
      Set<String> leftOut) {
    asWritten = names;
    this.portNumbers = portNumbers;
    this.leftOut = leftOut.stream().map(DeviceAliases::keyOf).collect(Collectors.toSet());
    names.forEach(
        (alias, name) ->
            byKey.merge(keyOf(alias), name, (old, next) -> old.equals(next) ? old : ""));
    entries()
        .filter(entry -> areShown && isUnique(entry.getKey()))
        .forEach(
            entry ->
                shown.putIfAbsent(entry.getValue(), entry.getKey().replaceAll("\\p{Cc}", "?")));
  }

  static String keyOf(String text) {
    return text.replaceAll("\\h", "").toLowerCase(Locale.ROOT);
  }

  /** The aliases that name exactly one device, each with Weft's name for that device. */
  public Stream<Map.Entry<String, String>> entries() {
    return asWritten.entrySet().stream().filter(entry -> !entry.getValue().isEmpty());
  }

  /** From Weft's names to those that output uses, where they differ. */
  public Map<String, String> shown() {
    return Collections.unmodifiableMap(shown);
  }

  /** Whether a text is the alias of exactly one device. */
  public boolean isUnique(String text) {
    return !byKey.getOrDefault(keyOf(text), "").isEmpty();
  }

  /** Whether the file has this device or port, and the cluster does not. */
  public boolean isLeftOut(String text) {
    return leftOut.contains(keyOf(text)) && !isUnique(text);
  }

  /** Empty if the file numbers no ports. */
  List<Integer> portNumbers(int device) {
    return portNumbers.getOrDefault(device, List.of());
  }

  /** Weft's name for a device. A name that is not an alias is returned unchanged. */
  public String device(String text) {
    String name = byKey.getOrDefault(keyOf(text), keyOf(text));
    if (name.isEmpty() && !text.isBlank()) {
      throw new BadValueException(
          "several devices of the file are called " + Words.quote(text) + "; name one by its GUID");
    }
    return name;
  }

  /** As {@link #device}, and refuses a name that is neither the file's nor of Weft's form. */
  String known(String text) {
    if (isLeftOut(text)) {
      throw new BadValueException(
          Words.quote(text)
              + " is in the cluster's file, and was left out of the cluster; see cluster.gpus and"
              + " the warnings of weft topo");
    }
    if (!byKey.isEmpty() && !isKnown(text)) {
      throw new BadValueException(
          "the cluster's file has no device or link "
              + Words.quote(text)
              + Words.nearest(keyOf(text), new TreeSet<>(byKey.keySet()))
                  .flatMap(
                      near ->
                          asWritten.keySet().stream()
                              .filter(alias -> keyOf(alias).equals(near))
                              .findFirst())
                  .map(near -> "; did you mean " + Words.quote(near) + "?")
                  .orElse(""));
    }
    return device(text);
  }

  boolean isKnown(String text) {
    return byKey.containsKey(keyOf(text)) || keyOf(text).matches("[a-z]+/\\d+(-\\d+)?");
  }
}
