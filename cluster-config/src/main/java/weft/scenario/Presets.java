package weft.scenario;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import java.util.List;

/** The built-in machines. Each is a HOCON file under {@code weft/presets}, and a name here. */
public final class Presets {
  public static final List<String> NAMES = List.of("fat-tree", "superpod-h100", "colossus");

  private static final String DESCRIPTION = "description";

  private Presets() {}

  /** A line about the preset. */
  public static String describe(String name) {
    return load("presets/" + name).getString(DESCRIPTION);
  }

  /** The preset's settings over the defaults that all presets share. */
  static Config settings(String name) {
    return load("presets/" + name).withoutPath(DESCRIPTION).withFallback(load("defaults"));
  }

  private static Config load(String name) {
    return ConfigFactory.parseResources(
        Presets.class,
        "/weft/" + name + ".conf",
        ConfigParseOptions.defaults().setAllowMissing(false));
  }
}
