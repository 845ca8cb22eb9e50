package weft.output.text;

/** Users' text in CSV files. */
public final class CsvCells {
  private CsvCells() {}

  /** Escapes text that a spreadsheet would take for a formula. */
  public static String asText(String cell) {
    return cell.matches("(?s)\\s*[=+@-].*") && !cell.matches("-[\\d.]+") ? "'" + cell : cell;
  }
}
