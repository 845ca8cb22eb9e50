package weft.output.text;

/** Users' text in CSV files. */
public final class CsvCells {
  private CsvCells() {}

  /** A spreadsheet would take some beginnings for a formula. */
  public static String asText(String cell) {
    return cell.matches("(?s)\\s*[=+@-].*") && !cell.matches("-[\\d.]+") ? "'" + cell : cell;
  }
}
