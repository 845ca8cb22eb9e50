package weft.cli.shared;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The fields that a table of runs shows beside its own. */
public final class ColumnsOption {
  @Option(
      names = "--columns",
      split = ",",
      paramLabel = "FIELD",
      description =
          "Adds fields of the result, such as training.mfu, to the table and the CSV file.")
  private List<String> fields = new ArrayList<>();

  public List<String> fields() {
    return fields;
  }
}
