package weft.output.text;

import java.util.Locale;

/** Text for a person: a label and its value on each line. */
public final class LabelledLines {
  private final StringBuilder text = new StringBuilder();

  public LabelledLines add(String label, String format, Object... values) {
    text.append(String.format(Locale.ROOT, "%-14s ", label))
        .append(String.format(Locale.ROOT, format, values))
        .append('\n');
    return this;
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
