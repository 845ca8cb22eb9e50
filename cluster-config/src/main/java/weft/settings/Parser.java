package weft.settings;

import java.util.function.Function;

/**
 * Turns a key's text into its value, and can say what it takes.
 *
 * @param takes for the reference of keys, such as "1 to 64"
 */
public record Parser<T>(String takes, Function<String, T> parse) implements Function<String, T> {
  @Override
  public T apply(String text) {
    return parse.apply(text);
  }

  /** This parser, with a function applied to its value. */
  public <U> Parser<U> then(Function<T, U> next) {
    return new Parser<>(takes, parse.andThen(next));
  }
}
