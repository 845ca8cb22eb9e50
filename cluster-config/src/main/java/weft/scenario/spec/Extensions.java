package weft.scenario.spec;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.input.Words;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Settings;
import weft.settings.Values;

/**
 * The algorithms that jars on the class path add, by the names that scenarios give them. They are
 * looked for only when a name is none of Weft's own.
 */
public final class Extensions {
  private static final Supplier<List<Entry>> ALL =
      Suppliers.memoize(
          () ->
              ServiceLoader.load(Source.class, Extensions.class.getClassLoader()).stream()
                  .flatMap(source -> source.get().entries().stream())
                  .toList());

  /** What can be added. */
  public enum Kind {
    COLLECTIVE,
    CONGESTION_CONTROL
  }

  /** One extension. The type of {@code part} is known only to a higher module. */
  public record Entry(Kind kind, String name, Object part) {}

  /** Finds the extensions. It is a service, as it needs the higher modules. */
  public interface Source {
    List<Entry> entries();
  }

  private Extensions() {}

  /** The implementation of a name that the scenario's reader has accepted. */
  public static <T> T part(Kind kind, String name, Class<T> type) {
    return type.cast(
        ALL.get().stream()
            .filter(entry -> entry.kind == kind && entry.name.equals(name))
            .findFirst()
            .orElseThrow()
            .part);
  }

  /** Parses one of an enum's constants. The name of an extension gives {@code stand}. */
  public static <E extends Enum<E>> Parser<E> orConstant(Kind kind, E stand) {
    Map<String, E> own = Maps.uniqueIndex(EnumSet.complementOf(EnumSet.of(stand)), Words::of);
    return new Parser<>(
        String.join(", ", own.keySet()),
        text -> {
          if (own.containsKey(Values.spelling(text))) {
            return Objects.requireNonNull(own.get(Values.spelling(text)));
          }
          Stream<String> added =
              ALL.get().stream().filter(entry -> entry.kind == kind).map(Entry::name);
          return Values.oneOf(Stream.concat(own.keySet().stream(), added).toList())
              .then(name -> stand)
              .apply(text);
        });
  }

  /** The name that a key was given. */
  public static String nameAt(Settings settings, Key<?> key) {
    return settings.get(new Key<>(key.path(), Values.text("a name").then(Values::spelling)));
  }
}
