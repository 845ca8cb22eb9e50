package weft.topology;

import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How many devices there are of each kind, and so what their numbers are. */
public final class DeviceCounts {
  private static final DeviceKind[] KINDS = DeviceKind.values();
  private final int[] first = new int[KINDS.length + 1];

  DeviceCounts(Map<DeviceKind, Integer> counts) {
    for (int i = 0; i < KINDS.length; i++) {
      first[i + 1] =
          (int) Math.min(Integer.MAX_VALUE, (long) first[i] + counts.getOrDefault(KINDS[i], 0));
    }
  }

  /** These counts, plus devices of kinds that are numbered later. */
  public DeviceCounts and(Map<DeviceKind, Integer> more) {
    return new DeviceCounts(
        Stream.of(KINDS)
            .collect(
                Collectors.toMap(
                    Function.identity(), kind -> more.getOrDefault(kind, count(kind)))));
  }

  @SuppressWarnings("EnumOrdinal")
  int first(DeviceKind kind) {
    return first[kind.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  int count(DeviceKind kind) {
    return first[kind.ordinal() + 1] - first(kind);
  }

  int devices() {
    return first[KINDS.length];
  }

  DeviceKind kind(int device) {
    int i = 0;
    while (device >= first[i + 1]) {
      i++;
    }
    return KINDS[i];
  }
}
