package weft.settings;

import com.google.common.collect.Lists;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.input.BadInputException;
import weft.input.Words;

/**
 * Overrides that reach into a list by a position from 0, such as {@code faults.0.target.count=2}.
 */
public final class ListOverrides {
  /** The value that takes an entry out of its list. */
  public static final String REMOVED = "none";

  private static final Pattern INTO_LIST =
      Pattern.compile("(?s)\\s*([A-Za-z_.-]+?)\\.(\\d{1,9})(\\.[^=]+?)?\\s*=(.*)");

  private ListOverrides() {}

  /**
   * The layer for an override. If it reaches into a list, that is the whole list of the earlier
   * layers, changed.
   */
  public static Config layerOf(String override, List<Config> earlier) {
    Matcher parts = INTO_LIST.matcher(override);
    if (!parts.matches()) {
      return Hocon.assignment(override);
    }
    String place = "--set " + Words.quote(override);
    String path = parts.group(1).toLowerCase(Locale.ROOT);
    if (path.contains("..") || path.startsWith(".") || path.endsWith(".")) {
      return Hocon.assignment(override);
    }
    List<ConfigValue> entries =
        Lists.reverse(earlier).stream()
            .filter(layer -> layer.hasPath(path))
            .findFirst()
            .map(layer -> layer.getValue(path))
            .filter(ConfigList.class::isInstance)
            .<List<ConfigValue>>map(list -> new ArrayList<>((ConfigList) list))
            .orElseThrow(
                () ->
                    new BadInputException(
                        place, "the scenario has no list " + path + "; write the whole list"));
    int position = Integer.parseInt(parts.group(2));
    if (position >= entries.size()) {
      throw new BadInputException(
          place,
          path
              + " has "
              + entries.size()
              + (entries.size() == 1 ? " entry" : " entries")
              + ", and they count from 0");
    }
    if (parts.group(3) != null) {
      ConfigObject changed =
          (ConfigObject)
              Hocon.assignment("entry" + parts.group(3) + "=" + parts.group(4), place)
                  .getValue("entry");
      entries.set(position, changed.withFallback(entries.get(position)));
    } else if (parts.group(4).strip().equalsIgnoreCase(REMOVED)) {
      entries.remove(position);
    } else {
      entries.set(position, Hocon.assignment("entry=" + parts.group(4), place).getValue("entry"));
    }
    return ConfigValueFactory.fromIterable(entries, place).atPath(path);
  }
}
