package weft.output.report;

import com.google.common.base.Preconditions;

/** A row of one of a run folder's tables. */
interface TableRow {
  String get(String column);

  /** No figure is negative. */
  default double number(String column) {
    double number = Double.parseDouble(get(column));
    Preconditions.checkArgument(number >= 0 && Double.isFinite(number));
    return number;
  }
}
