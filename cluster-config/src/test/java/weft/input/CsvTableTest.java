package weft.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CsvTableTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Byte Count,start_us/1000,1.500 | 1.5",
        "byte_count;start_us/1000;12,5 | 12.5",
        "byte_count;start_us/1000;1,500/1;12,5 | 1.5",
        "byte_count;start_us/1000.0;1.500 | 1.5",
        "byte_count;start_us/1000;1.5000 | 1.5",
        "Flows, as saved//start_us,byte_count,note/\"12,5\",1e3,\"a, b/c\" | 12.5"
      })
  void aTableIsReadAsItWasMeant(String table, double startUs) {
    assertThat(firstRow(table)).containsExactly(1000.0, startUs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "byte_count;start_us/1;1.500/1;12,5 | t.csv:2: start_us: \"1.500\" has a thousands"
            + " separator; write 1500",
        "byte_count;start_us/1;1.500 | may have a thousands separator; write 1500, or 1.5000 if it"
            + " is a fraction",
        "byte_count,start_us/\"1,396\",0 | \"1,396\" has a thousands separator; write 1396",
        "byte_count,start_us//1,396,0 | t.csv:3: this has 3 cells and the header 2; does a number"
            + " have a thousands separator?",
        "byte_count;start_us/1.000.000;0 | write 1000000",
        "byte_count;start_us/1 000;0 | write 1000",
        "byte_count,start_us/1 | is the line cut short?",
        "byte_count,start_us/1,0/\"1,0/1,0 | t.csv:3: a quote is not closed",
        "byte_count,begin/1,0 | t.csv:1:"
      })
  void whatCouldBeMisreadIsRefusedWithItsCause(String table, String message) {
    assertThatThrownBy(() -> firstRow(table))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  private static List<Double> firstRow(String table) {
    CsvTable.Row row =
        CsvTable.read(
                new TextFile("t.csv", table.replace("/", "\r\n")),
                List.of("byte_count", "start_us"),
                10,
                title -> {})
            .get(0);
    return List.of(
        row.whole("byte_count", Double::valueOf), row.figure("start_us", Double::valueOf));
  }
}
