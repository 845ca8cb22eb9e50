package weft.server.live;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import weft.fault.Cable;
import weft.fault.DeviceNames;
import weft.fault.Target;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.server.http.RefusedRequestException;

/**
 * A place on the map, by Weft's own names. {@code link} is a device and the position of its port,
 * or empty.
 */
public record MapPlace(String place, String link) {
  private static final Pattern LOOSE =
      Pattern.compile("(?i)([a-z]+)\\W*(\\d{1,9})(?:/(\\d{1,9}))?");

  /** It also takes {@code leaf 3}, {@code leaf/3/1} for a port, and an arrow between two ends. */
  static MapPlace of(String typed, TargetResolver targets, DeviceNames names) {
    String text =
        Splitter.onPattern("\\s*\\x{2192}\\s*")
            .splitToStream(typed)
            .map(end -> tidy(end, names))
            .collect(Collectors.joining(":"));
    if (text.matches("pod/\\d{1,9}")) {
      return new MapPlace(text, "");
    }
    try {
      Optional<Target> links = targets.links().parse(text);
      if (links.isPresent()) {
        Cable first = links.get().cables().get(0);
        String device = names.topology().name(first.device());
        return new MapPlace(device, device + "/" + first.port());
      }
      List<Integer> devices = targets.devices(text);
      String own = names.aliases().device(text);
      return new MapPlace(
          own.contains("-") ? "node/" + names.topology().nodeOf(devices.get(0)) : own, "");
    } catch (BadValueException e) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, String.valueOf(e.getMessage()));
    }
  }

  private static String tidy(String end, DeviceNames names) {
    Matcher loose = LOOSE.matcher(end);
    boolean isOwn = loose.matches() && !names.aliases().isUnique(end);
    return isOwn
        ? loose.group(1).toLowerCase(Locale.ROOT)
            + "/"
            + loose.group(2)
            + (loose.group(3) == null ? "" : "[" + loose.group(3) + "]")
        : end;
  }
}
