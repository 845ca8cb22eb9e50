package weft.analysis.diagnosis;

import java.util.List;

/** What to change, in words and as {@code key=value} settings. */
record Advice(String text, List<String> settings) {
  static final Advice NONE = new Advice("", List.of());

  /** Advice that is one setting. */
  static Advice set(String key, Object value) {
    return new Advice("Set " + key + " = " + value + ".", List.of(key + "=" + value));
  }
}
