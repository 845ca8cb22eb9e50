package weft.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * A user's table, as a spreadsheet or a script has saved it: with commas, semicolons or tabs, and
 * perhaps a title.
 */
public final class CsvTable {
  private static final Pattern NO_CELLS = Pattern.compile("[\\h,;]*|\\h*#.*");
  private static final Pattern NUMBER =
      Pattern.compile("\\d{1,20}([.,]\\d{1,20})?([eE][+-]?\\d{1,2})?");

  /**
   * Digits in threes, with the separator as group 1. With one dot or comma, it could be a fraction
   * too.
   */
  private static final Pattern GROUPED =
      Pattern.compile("[1-9]\\d{0,2}([.,'\\u2019_\\h])\\d{3}(\\1\\d{3}){0,6}([.,]\\d+)?");

  private final List<String> header;
  private final int fewestCells;
  private final char delimiter;
  private final List<Row> rows = new ArrayList<>();

  /** The signs that some number of the table has before a fraction, beyond doubt. */
  private final Set<Character> decimalSigns = new HashSet<>();

  /** One record, at the line on which it begins. */
  public final class Row {
    private final InputLine line;
    private final List<String> cells;

    private Row(InputLine line, List<String> cells) {
      this.line = line;
      this.cells = cells;
    }

    public InputLine line() {
      return line;
    }

    public boolean hasColumn(String column) {
      return header.contains(nameOf(column));
    }

    /** Empty if the table has no such column. */
    public String text(String column) {
      int at = header.indexOf(nameOf(column));
      return at < 0 || at >= cells.size() ? "" : cells.get(at);
    }

    /** Parses a cell. An error names the line and the column. */
    public <T> T value(String column, Function<String, T> parser) {
      return line.value(column, text(column), parser);
    }

    /** The same for a figure, which may have a decimal comma. */
    public <T> T figure(String column, Function<String, T> parser) {
      return value(column, cell -> parser.apply(plain(cell, false)));
    }

    /**
     * The same for a whole number, which pandas may write as 12.0. Other text reaches the parser as
     * it is.
     */
    public <T> T whole(String column, Function<String, T> parser) {
      return value(column, cell -> parser.apply(plain(cell, true)));
    }
  }

  private CsvTable(List<String> header, List<String> columns, char delimiter) {
    fewestCells =
        1 + columns.stream().map(CsvTable::nameOf).mapToInt(header::indexOf).max().orElse(0);
    this.header = header;
    this.delimiter = delimiter;
  }

  /** The rows under the header that names some columns, whatever its case and spaces. */
  public static List<Row> read(
      TextFile file, List<String> columns, int mostRows, Consumer<String> warnings) {
    List<String> lines = file.text().lines().toList();
    for (int at = 0; at < lines.size(); at++) {
      InputLine line = new InputLine(file, at + 1, lines.get(at));
      if (NO_CELLS.matcher(line.text()).matches()) {
        continue;
      }
      char delimiter = line.text().contains(";") ? ';' : line.text().contains(",") ? ',' : '\t';
      List<String> names = namesIn(line, delimiter);
      if (columns.stream().allMatch(column -> Collections.frequency(names, nameOf(column)) == 1)) {
        CsvTable table = new CsvTable(names, columns, delimiter);
        table.readRows(file, lines, at + 1, mostRows);
        return table.rows;
      }
      if (columns.stream().map(CsvTable::nameOf).anyMatch(names::contains)
          || line.text().matches("\\W*\\d.*[,;\\t]\\W*\\d[^,;\\t]*[,;\\t]\\W*\\d.*")) {
        throw line.isNot("a header that names each of " + String.join(", ", columns) + " once");
      }
      warnings.accept(line.asTitle());
    }
    throw new BadInputException(
        file.name(),
        "it has no header with the columns "
            + String.join(", ", columns)
            + "; is the file whole, and its format right?");
  }

  private static List<String> namesIn(InputLine line, char delimiter) {
    try {
      return CSVParser.parse(line.text(), formatOf(delimiter)).getRecords().get(0).stream()
          .map(CsvTable::nameOf)
          .toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of();
    }
  }

  private void readRows(TextFile file, List<String> lines, int first, int mostRows) {
    // Comments become blank lines, so that a quote in one opens no cell.
    String text =
        lines.stream()
            .skip(first)
            .map(line -> NO_CELLS.matcher(line).matches() ? "\n" : line + "\n")
            .collect(Collectors.joining());
    int next = first;
    try (CSVParser parser = CSVParser.parse(text, formatOf(delimiter))) {
      for (CSVRecord record : parser) {
        if (!record.stream().allMatch(String::isEmpty)) {
          add(new Row(new InputLine(file, next + 1, lines.get(next)), record.toList()));
        }
        if (rows.size() > mostRows) {
          throw new BadInputException(
              file.name(),
              "it is over the limit of " + Words.count(mostRows) + " rows; keep a part of it");
        }
        next = first + (int) parser.getCurrentLineNumber();
      }
    } catch (IOException | UncheckedIOException e) {
      throw new BadInputException(
          file.name() + ":" + (next + 1),
          "a quote is not closed, or text follows it; put the whole cell in double quotes");
    }
  }

  private void add(Row row) {
    // A comma in a number adds a cell, which may push only an empty one past the header.
    boolean split =
        delimiter == ','
            && row.cells.size() > header.size()
            && row.line.text().matches("(.*,)?\\h*[1-9]\\d{0,2},\\d{3}\\b.*");
    if (split || row.cells.stream().skip(header.size()).anyMatch(cell -> !cell.isEmpty())) {
      throw row.line.refuse(
          "this has "
              + row.cells.size()
              + " cells and the header "
              + header.size()
              + (split
                  ? "; does a number have a thousands separator? Write its digits alone"
                  : "; write numbers without commas, and text with a "
                      + Words.quote(String.valueOf(delimiter))
                      + " in double quotes"));
    }
    if (row.cells.size() < fewestCells) {
      throw row.line.refuse(
          "this has "
              + row.cells.size()
              + " cells and the header "
              + header.size()
              + "; is the line cut short?");
    }
    row.cells.stream()
        .filter(cell -> NUMBER.matcher(cell).matches() && !GROUPED.matcher(cell).matches())
        .forEach(
            cell ->
                Stream.of('.', ',')
                    .filter(sign -> cell.indexOf(sign) >= 0)
                    .forEach(decimalSigns::add));
    rows.add(row);
  }

  /**
   * A number with a dot before its fraction, and no zeros after it. Throws if a sign in it may
   * separate thousands.
   */
  private String plain(String cell, boolean whole) {
    Matcher grouped = GROUPED.matcher(cell);
    boolean isNumber = NUMBER.matcher(cell).matches();
    if (grouped.matches() && (whole || !isNumber || !marksFractions(grouped.group(1).charAt(0)))) {
      String digits = cell.replace(grouped.group(1), "");
      throw new BadValueException(
          Words.quote(cell)
              + (whole || !isNumber || !decimalSigns.isEmpty()
                  ? " has a thousands separator; write " + digits
                  : " may have a thousands separator; write "
                      + digits
                      + ", or "
                      + cell
                      + "0 if it is a fraction"));
    }
    return isNumber
        ? new BigDecimal(cell.replace(',', '.')).stripTrailingZeros().toPlainString()
        : cell;
  }

  /**
   * By the table's other numbers. Without any, semicolons between the cells hint at a locale in
   * which either sign occurs.
   */
  private boolean marksFractions(char sign) {
    return decimalSigns.isEmpty()
        ? sign == '.' && delimiter != ';'
        : decimalSigns.equals(Set.of(sign));
  }

  private static CSVFormat formatOf(char delimiter) {
    return CSVFormat.DEFAULT
        .builder()
        .setDelimiter(delimiter)
        .setTrim(true)
        .setIgnoreSurroundingSpaces(true)
        .setIgnoreEmptyLines(false)
        .get();
  }

  private static String nameOf(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("[\\h_-]", "");
  }
}
