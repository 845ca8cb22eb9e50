package weft.formats.cluster;

import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.input.BadValueException;
import weft.input.Words;

/** Slurm's lists of names, such as {@code login,gpu[001-016,020]}. */
public final class HostList {
  private static final Pattern BRACKETS = Pattern.compile("([^\\[\\]]*)\\[([^\\[\\]]+)](.*)");
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
  private static final int LONGEST_NAME = 1 << 16;
  private static final int MOST_BRACKETS = 8;

  private HostList() {}

  public static List<String> expand(String list) {
    List<String> names = new ArrayList<>();
    int from = 0;
    boolean inside = false;
    for (int at = 0; at <= list.length(); at++) {
      char next = at < list.length() ? list.charAt(at) : ',';
      inside = next == '[' || (inside && next != ']' && at < list.length());
      if (next == ',' && !inside) {
        String item = list.substring(from, at);
        if (item.isEmpty()
            || item.length() > LONGEST_NAME
            || item.chars().filter(sign -> sign == '[').count() > MOST_BRACKETS) {
          throw notAList(list);
        }
        expand("", item, names);
        from = at + 1;
      }
    }
    return names;
  }

  private static void expand(String done, String rest, List<String> names) {
    Matcher brackets = BRACKETS.matcher(rest);
    if (!brackets.matches()) {
      if (rest.contains("[") || rest.contains("]")) {
        throw notAList(rest);
      }
      if (names.size() == Netlist.MOST_GPUS) {
        throw new BadValueException(
            "the list is over the limit of " + Words.count(Netlist.MOST_GPUS) + " names");
      }
      names.add(done + rest);
      return;
    }
    for (String item : brackets.group(2).split(",", -1)) {
      Matcher range = RANGE.matcher(item);
      int last =
          range.matches()
              ? Integer.parseInt(Objects.requireNonNullElse(range.group(2), range.group(1)))
              : -1;
      if (last < 0 || last < Integer.parseInt(range.group(1))) {
        throw notAList(rest);
      }
      for (int number = Integer.parseInt(range.group(1)); number <= last; number++) {
        expand(
            done
                + brackets.group(1)
                + Strings.padStart(Integer.toString(number), range.group(1).length(), '0'),
            brackets.group(3),
            names);
      }
    }
  }

  private static BadValueException notAList(String text) {
    return new BadValueException(
        Words.quote(text) + " is not a list of names such as gpu[001-016,020]");
  }
}
