package weft.settings;

import java.util.function.Function;

/**
 * One setting: where it stands, and how its text becomes a value.
 *
 * @param parser throws {@link BadValueException} for text it refuses
 */
public record Key<T>(String path, Function<String, T> parser) {}
