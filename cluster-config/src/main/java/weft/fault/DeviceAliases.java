package weft.fault;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weft.input.BadValueException;
import weft.input.Words;

/** The names that an imported file has for its devices. Case and spaces do not count. */
public final class DeviceAliases {
  public static final DeviceAliases NONE = new DeviceAliases(Map.of());

  private final Map<String, String> asWritten;
  private final Map<String, String> byKey = new HashMap<>();

  /** From each of the file's names to Weft's, or to an empty one where several devices share it. */
  public DeviceAliases(Map<String, String> names) {
    asWritten = names;
    names.forEach(
        (alias, name) ->
            byKey.merge(keyOf(alias), name, (old, next) -> old.equals(next) ? old : ""));
  }

  static String keyOf(String text) {
    return text.replaceAll("\\h", "").toLowerCase(Locale.ROOT);
  }

  /** The aliases that name exactly one device, each with Weft's name for that device. */
  public Stream<Map.Entry<String, String>> entries() {
    return asWritten.entrySet().stream().filter(entry -> !entry.getValue().isEmpty());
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

  /** As {@link #device}, for a device or a link. An alias may itself contain a colon. */
  String target(String text) {
    String key = keyOf(text);
    if (byKey.isEmpty() || byKey.containsKey(key)) {
      return device(text);
    }
    String member = key.matches(".*#\\d+") ? key.substring(key.lastIndexOf('#')) : "";
    String ends = key.substring(0, key.length() - member.length());
    Predicate<String> known = end -> byKey.containsKey(end) || end.matches("[a-z]+/\\d+");
    for (int colon = ends.indexOf(':'); colon >= 0; colon = ends.indexOf(':', colon + 1)) {
      if (known.test(ends.substring(0, colon)) && known.test(ends.substring(colon + 1))) {
        return device(ends.substring(0, colon)) + ":" + device(ends.substring(colon + 1)) + member;
      }
    }
    if (!known.test(key)) {
      throw new BadValueException(
          "the cluster's file has no device or link "
              + Words.quote(text)
              + Words.nearest(key, new TreeSet<>(byKey.keySet()))
                  .map(near -> "; did you mean " + Words.quote(near) + "?")
                  .orElse(""));
    }
    return key;
  }
}
