package weft.workload.core;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/**
 * A CSV file of a run folder.
 *
 * @param header the names of the columns, with commas between
 */
public record DetailTable(String fileName, String header, Stream<List<?>> rows) {
  /** A time as a cell: in microseconds, with every digit that it has. */
  public static BigDecimal micros(long ps) {
    return BigDecimal.valueOf(ps, 6).stripTrailingZeros();
  }
}
