package weft.settings;

/**
 * One setting: where it stands, and how its text becomes a value.
 *
 * @param parser throws {@link BadValueException} for text it refuses
 */
public record Key<T>(String path, Parser<T> parser) {}
