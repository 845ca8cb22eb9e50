package weft.formats.state;

import com.google.common.base.Strings;
import java.util.List;
import java.util.Optional;
import weft.input.InputLine;
import weft.settings.Parser;
import weft.settings.Values;
import weft.units.Bandwidth;

/**
 * What a file says of one port.
 *
 * @param names the device's names in that file, of which the fabric must have one
 * @param speed empty if the file gives none
 * @param bitErrorRate what is left after error correction, and before any retry on the link
 * @param lossRate the share of the packets that its counters show as lost
 * @param mayBeUnused whether the file lists ports without a cable too
 */
public record PortReading(
    InputLine line,
    List<String> names,
    int port,
    boolean down,
    Optional<Bandwidth> speed,
    double bitErrorRate,
    double lossRate,
    boolean mayBeUnused) {
  /** A fabric of the largest size has twice as many ports as links. */
  static final int MOST = 1 << 22;

  static final Parser<Integer> A_PORT = Values.integer(0, 9999);

  /** A GUID with all of its digits, as {@code ibnetdiscover} writes it. */
  static String guidOf(String text) {
    return text.matches("(?i)0x[0-9a-f]{1,16}")
        ? "0x" + Strings.padStart(text.substring(2), 16, '0')
        : text;
  }
}
