package weft.settings;

import com.google.common.collect.Maps;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import com.typesafe.config.ConfigValueType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;

/** Layers of HOCON, flattened and checked against a schema. A later layer overrides an earlier. */
public final class Settings {
  private static final ConfigRenderOptions ONE_LINE = ConfigRenderOptions.concise();

  private final Schema schema;
  private final String place;
  private final Map<String, ConfigValue> given = new HashMap<>();
  private final Map<String, ConfigValue> defaults = new HashMap<>();
  private final Map<String, String> used = new HashMap<>();
  private final Map<String, List<Settings>> lists = new LinkedHashMap<>();

  /**
   * For a block in a list: the enclosing settings, which supply the keys that the block cannot
   * have.
   */
  private @Nullable Settings outer;

  /** The user's own layers. {@code place} is blamed for a key that none of them has. */
  public Settings(Schema schema, String place, List<Config> layers) {
    this.schema = schema;
    this.place = place;
    layers.forEach(layer -> given.putAll(flatten(layer)));
  }

  /** These settings, overriding another file of the user's. For one key that file wins. */
  public Settings over(Settings base, Key<?> key) {
    Settings both = new Settings(schema, place, List.of());
    both.given.putAll(base.given);
    both.given.putAll(given);
    both.given.put(key.path(), base.given.get(key.path()));
    return both;
  }

  /** Adds defaults, which override earlier defaults and yield to the user's values. */
  public void addDefaults(Config layer) {
    defaults.putAll(flatten(layer));
  }

  /** Gives one key a default. */
  public void addDefault(Key<?> key, String text) {
    ownerOf(key).defaults.put(key.path(), ConfigValueFactory.fromAnyRef(text));
  }

  /** Gives one key a default, unless it has one. */
  public void addFallback(Key<?> key, long number) {
    defaults.putIfAbsent(key.path(), ConfigValueFactory.fromAnyRef(number));
  }

  /** The blocks of a list, each checked against {@code inner}; none if the key is absent. */
  public List<Settings> blocks(Key<?> key, Schema inner, int most) {
    ConfigValue value = given.getOrDefault(key.path(), ConfigValueFactory.fromIterable(List.of()));
    if (!(value instanceof ConfigList list)
        || !list.stream().allMatch(ConfigObject.class::isInstance)) {
      throw refuse(key, "write it as a list of blocks: [ { ... }, { ... } ]");
    }
    if (list.size() > most) {
      throw refuse(key, "the list is over the limit of " + Words.count(most) + " entries");
    }
    List<Settings> blocks =
        list.stream()
            .map(
                block ->
                    new Settings(
                        inner,
                        Hocon.place(block.origin()),
                        List.of(((ConfigObject) block).toConfig())))
            .toList();
    blocks.forEach(block -> block.outer = this);
    lists.put(key.path(), blocks);
    return blocks;
  }

  /** Whether the user wrote this key. */
  public boolean isGiven(Key<?> key) {
    return ownerOf(key).given.containsKey(key.path());
  }

  /** The key's value, if the user wrote it. */
  public <T> Optional<T> given(Key<T> key) {
    return isGiven(key) ? Optional.of(get(key)) : Optional.empty();
  }

  /** The key's value, which must be given or have a default. */
  public <T> T get(Key<T> key) {
    if (outer != null && !schema.paths().contains(key.path())) {
      return outer.get(key);
    }
    ConfigValue value = valueOf(key.path());
    if (value == null) {
      throw new BadInputException(
          place,
          Words.quote(key.path()) + " is missing; docs/reference/scenarios.md says what it takes");
    }
    String text = textOf(value);
    try {
      T parsed = key.parser().apply(text);
      used.put(key.path(), value instanceof ConfigList ? text : literal(text));
      return parsed;
    } catch (BadValueException e) {
      throw e.at(placeOf(key), key.path());
    }
  }

  /** Saves another value for the key than the one that was written. */
  public void saveAs(Key<?> key, String text) {
    used.put(key.path(), literal(text));
  }

  /** The place of the first of these keys that the user wrote. */
  public String placeOf(Key<?>... keys) {
    return Stream.of(keys)
        .map(key -> ownerOf(key).given.get(key.path()))
        .filter(Objects::nonNull)
        .map(value -> Hocon.place(value.origin()))
        .findFirst()
        .orElse(place);
  }

  /** An error about the key's value. */
  public BadInputException refuse(Key<?> key, String cause) {
    return new BadInputException(placeOf(key), key.path() + ": " + cause);
  }

  /** A warning for each key that the user wrote and nothing has read. */
  public List<String> unusedKeyWarnings() {
    return unusedKeyWarnings(path -> true);
  }

  /** The same, for some keys and for all that were set on the command line. */
  public List<String> unusedKeyWarnings(Predicate<String> paths) {
    Stream<String> own =
        schema.paths().stream()
            .filter(
                path ->
                    given.containsKey(path) && !used.containsKey(path) && !lists.containsKey(path))
            .filter(
                path ->
                    paths.test(path)
                        || placeOf(new Key<>(path, Values.text("any text"))).startsWith("--set"))
            .map(
                path ->
                    placeOf(new Key<>(path, Values.text("any text")))
                        + ": "
                        + path
                        + " has no effect here");
    return Stream.concat(
            own,
            lists.values().stream()
                .flatMap(List::stream)
                .flatMap(block -> block.unusedKeyWarnings().stream()))
        .toList();
  }

  /** Every value that was read, as lines of HOCON. */
  public List<String> render() {
    return render(true);
  }

  /** The same, without the values that are the defaults. */
  public List<String> renderChosen() {
    return render(false);
  }

  private List<String> render(boolean withDefaults) {
    List<String> lines = new ArrayList<>();
    schema.paths().stream()
        .filter(used::containsKey)
        .filter(path -> withDefaults || !isDefault(path))
        .forEach(path -> lines.add(path + " = " + used.get(path)));
    lists.forEach(
        (path, blocks) -> {
          if (withDefaults || !blocks.isEmpty()) {
            lines.add(path + " = [");
            blocks.forEach(
                block -> lines.add("  { " + String.join(", ", block.render(withDefaults)) + " }"));
            lines.add("]");
          }
        });
    return lines;
  }

  private boolean isDefault(String path) {
    ConfigValue usual = defaultOf(path);
    return usual != null
        && (usual instanceof ConfigList ? textOf(usual) : literal(textOf(usual)))
            .equals(used.get(path));
  }

  private static String textOf(ConfigValue value) {
    return value instanceof ConfigList ? value.render(ONE_LINE) : value.atKey("v").getString("v");
  }

  private @Nullable ConfigValue defaultOf(String path) {
    return defaults.getOrDefault(path, outer == null ? null : outer.defaults.get(path));
  }

  private @Nullable ConfigValue valueOf(String path) {
    return given.getOrDefault(path, defaultOf(path));
  }

  private Settings ownerOf(Key<?> key) {
    return outer == null || schema.paths().contains(key.path()) ? this : outer;
  }

  private static String literal(String text) {
    return text.matches("[A-Za-z][\\w-]*|\\d{1,18}(\\.\\d+)?[A-Za-z]*") && !text.startsWith("null")
        ? text
        : ConfigUtil.quoteString(text);
  }

  private Map<String, ConfigValue> flatten(Config layer) {
    Map<String, ConfigValue> flat = new HashMap<>();
    collect("", layer.root(), flat);
    return flat;
  }

  private void collect(String prefix, ConfigObject block, Map<String, ConfigValue> flat) {
    List<Map.Entry<String, ConfigValue>> entries = new ArrayList<>(block.entrySet());
    entries.sort(
        Comparator.comparing(
                (Map.Entry<String, ConfigValue> entry) -> entry.getValue().origin().lineNumber())
            .thenComparing(Map.Entry::getKey));
    for (Map.Entry<String, ConfigValue> entry : entries) {
      String path =
          (prefix + entry.getKey().toLowerCase(Locale.ROOT).replace('_', '-'))
              .replace(Hocon.OWN_VALUE, "");
      ConfigValue value = entry.getValue();

      if (value instanceof ConfigObject inner
          && (!inner.isEmpty()
              || schema.paths().stream().anyMatch(known -> known.startsWith(path + ".")))
          && prefix.length() < 100) {
        collect(path + ".", inner, flat);
      } else if (!schema.paths().contains(path)) {
        throw new BadInputException(Hocon.place(value.origin()), schema.explainUnknown(path));
      } else if (value.valueType() == ConfigValueType.NULL || value instanceof ConfigObject) {
        throw new BadInputException(
            Hocon.place(value.origin()), path + " has no value; give it one or remove it");
      } else if (flat.put(path, value) != null) {
        throw new BadInputException(
            Hocon.place(value.origin()),
            path + " is written twice, in different spellings; keep one");
      }
    }
  }

  /**
   * A block of a list, to be read once more. What is read of it is saved only where the user wrote
   * it.
   */
  public <T> T readAgain(Function<Settings, T> reader) {
    Settings copy = new Settings(schema, place, List.of());
    copy.given.putAll(given);
    copy.defaults.putAll(defaults);
    copy.outer = outer;
    T read = reader.apply(copy);
    used.putAll(Maps.filterKeys(copy.used, given::containsKey));
    return read;
  }
}
