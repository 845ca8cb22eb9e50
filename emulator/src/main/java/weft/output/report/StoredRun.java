package weft.output.report;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.input.BOMInputStream;
import weft.analysis.result.Result;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.output.text.Json;
import weft.scenario.read.ScenarioEdits;
import weft.settings.Hocon;

/** A run folder that has been written, with its result. */
public record StoredRun(Path folder, Result result) {
  public static final String RESULT = "result.json";
  public static final String SCENARIO = "scenario.conf";
  private static final int RESULT_MEBIBYTES = 64;
  private static final CSVFormat TABLE =
      CSVFormat.DEFAULT
          .builder()
          .setHeader()
          .setSkipHeaderRecord(true)
          .setIgnoreHeaderCase(true)
          .setTrim(true)
          .get();

  /** Refuses what is no run folder. */
  public static StoredRun open(Path folder) {
    Path file = folder.resolve(RESULT);
    if (!Files.exists(file)) {
      throw new BadInputException(
          folder.toString(),
          "this is no run folder, as it has no " + RESULT + "; weft run --out writes one");
    }
    return new StoredRun(
        folder, resultOf(file.toString(), TextFile.read(file, RESULT_MEBIBYTES).text()));
  }

  /** Refuses JSON that is no result. {@code file} is where it comes from. */
  public static Result resultOf(String file, String json) {
    Result result;
    try {
      result = Json.readWhole(FormatOneMigration.result(json), Result.class);
    } catch (JsonProcessingException e) {
      throw new BadInputException(
          file + (e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr()),
          "this is not a whole result of format "
              + Result.FORMAT
              + "; run the folder's scenario again, or open it with the Weft that wrote it");
    }
    if (result == null || result.format() != Result.FORMAT) {
      throw new BadInputException(
          file, "this is not a result of format " + Result.FORMAT + "; is it from a later Weft?");
    }
    return result;
  }

  /** What ran on what, to stand before the count of GPUs. Empty if the scenario cannot be read. */
  String subject() {
    try {
      Map<String, String> values = Hocon.values(folder.resolve(SCENARIO));
      return ScenarioEdits.subjectOf(key -> Optional.ofNullable(values.get(key))) + ", ";
    } catch (BadInputException e) {
      return "";
    }
  }

  String scenarioText() {
    return TextFile.read(folder.resolve(SCENARIO), RESULT_MEBIBYTES).text();
  }

  /** Hands over each row of a table. A folder need not have it. */
  void rows(String table, Consumer<TableRow> visitor) {
    Path file = folder.resolve(table);
    if (!Files.exists(file)) {
      return;
    }
    long line = 1;
    try (Reader text =
            new InputStreamReader(
                BOMInputStream.builder().setPath(file).get(), StandardCharsets.UTF_8);
        CSVParser parser = TABLE.parse(text)) {
      UnaryOperator<TableRow> migration =
          FormatOneMigration.rows(folder, table, parser.getHeaderNames());
      for (CSVRecord row : parser) {
        line = parser.getCurrentLineNumber();
        visitor.accept(migration.apply(row::get));
      }
    } catch (IOException | UncheckedIOException | IllegalArgumentException | BadValueException e) {
      throw new BadInputException(
          file + ":" + line,
          "this is not the table that Weft wrote; remove the file, or run the folder's scenario"
              + " again");
    }
  }
}
