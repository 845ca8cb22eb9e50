package weft.extension;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import weft.api.CollectiveAlgorithm;
import weft.api.CongestionControl;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.spec.Extensions;

/**
 * Loads the services of {@code weft.api} from the class path. {@code META-INF/services} names this
 * class.
 */
public final class ExtensionFinder implements Extensions.Source {
  private static final String PLACE = "the class path";

  @Override
  public List<Extensions.Entry> entries() {
    List<Extensions.Entry> entries = new ArrayList<>();
    ClassLoader loader = ExtensionFinder.class.getClassLoader();
    try {
      ServiceLoader.load(CollectiveAlgorithm.class, loader)
          .forEach(
              added ->
                  entries.add(
                      new Extensions.Entry(
                          Extensions.Kind.COLLECTIVE,
                          added.name(),
                          new ExtensionAlgorithm(added))));
      ServiceLoader.load(CongestionControl.class, loader)
          .forEach(
              added ->
                  entries.add(
                      new Extensions.Entry(
                          Extensions.Kind.CONGESTION_CONTROL,
                          added.name(),
                          new ExtensionWindowLaw(added))));
    } catch (ServiceConfigurationError e) {
      throw new BadInputException(PLACE, "an extension could not be loaded: " + e.getMessage());
    }
    Set<List<Object>> seen = new HashSet<>();
    for (Extensions.Entry entry : entries) {
      if (!entry.name().matches("[a-z][a-z0-9-]{0,39}")
          || !seen.add(List.of(entry.kind(), entry.name()))) {
        throw new BadInputException(
            PLACE,
            "an extension is named "
                + Words.quote(entry.name())
                + "; give each a name of its own, of up to 40 small letters, digits and hyphens");
      }
    }
    return entries;
  }
}
