package weft.output.text;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Columns for a person to read. Those that hold only figures are set to the right. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  public Table(String... headings) {
    add(headings);
  }

  public Table add(String... cells) {
    rows.add(Stream.of(cells).map(cell -> cell.replaceAll("\\p{Cc}", "?")).toList());
    return this;
  }

  @Override
  public String toString() {
    List<String> formats = IntStream.range(0, rows.get(0).size()).mapToObj(this::formatOf).toList();
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, formats.size())
                        .mapToObj(column -> String.format(formats.get(column), row.get(column)))
                        .collect(Collectors.joining("  "))
                        .stripTrailing()
                    + "\n")
        .collect(Collectors.joining());
  }

  private String formatOf(int column) {
    boolean figures =
        rows.stream().skip(1).allMatch(row -> row.get(column).matches("|-|[$+-]{0,2}\\d.{0,14}"));
    return (figures ? "%" : "%-")
        + rows.stream().mapToInt(row -> row.get(column).length()).reduce(1, Math::max)
        + "s";
  }

  /** The headings, and then each row. */
  public List<List<String>> cells() {
    return List.copyOf(rows);
  }
}
