package weft.workload.serving;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;

/** Reads the public traces of requests. Times count from the earliest. */
final class RequestTraces {
  private static final List<String> COLUMNS =
      List.of("timestamp", "contexttokens", "generatedtokens");
  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d)["
              + " T](\\d\\d:\\d\\d:\\d\\d)(?:[.,](\\d{1,9}))?(Z|[+-]\\d\\d:\\d\\d)?");
  private static final Duration LONGEST = Duration.ofDays(30);
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** Whose layout a file has. */
  enum Format {
    AZURE,
    MOONCAKE
  }

  private record Line(InputLine source, Instant at, int promptTokens, int outputTokens) {}

  private RequestTraces() {}

  static List<Request> read(TextFile file, Format format, Consumer<String> warnings) {
    List<String> texts = file.text().lines().toList();
    List<InputLine> lines =
        IntStream.range(0, texts.size())
            .mapToObj(at -> new InputLine(file, at + 1, texts.get(at).strip()))
            .filter(line -> !line.text().matches("[\\h,;]*|#.*"))
            .toList();
    if (lines.size() > 1
        && !lines
            .get(0)
            .text()
            .matches("(?i).*(\\{|timestamp|tokens|\\d\\d:\\d\\d:\\d\\d\\S*[,;\\t]).*")) {
      warnings.accept(lines.get(0).asTitle());
      lines = lines.subList(1, lines.size());
    }
    if (lines.size() > Request.MOST + 1) {
      throw new BadInputException(
          file.name(),
          "it is over the limit of " + Words.count(Request.MOST) + " requests; keep a part of it");
    }
    List<Line> read =
        (format == Format.AZURE ? azure(lines) : lines.stream().map(RequestTraces::mooncake))
            .sorted(Comparator.comparing(Line::at))
            .toList();
    if (read.isEmpty()) {
      throw new BadInputException(
          file.name(),
          "no requests were found; is the file whole, and workload.requests.format right?");
    }
    Line last = read.get(read.size() - 1);
    if (Duration.between(read.get(0).at, last.at).compareTo(LONGEST) > 0) {
      throw last.source.refuse("this request comes over 30 days after the first; check its time");
    }
    // A request that was cut off at once still has its prompt read, and yields a token.
    return read.stream()
        .map(
            line ->
                new Request(
                    1000 * Duration.between(read.get(0).at, line.at).toNanos(),
                    Math.max(1, line.promptTokens),
                    Math.max(1, line.outputTokens)))
        .toList();
  }

  private static Stream<Line> azure(List<InputLine> lines) {
    if (lines.isEmpty()) {
      return Stream.empty();
    }
    InputLine header = lines.get(0);
    Splitter cells =
        Splitter.on(header.text().contains(";") ? ';' : header.text().contains(",") ? ',' : '\t')
            .trimResults(CharMatcher.anyOf(" \"\t"));
    List<String> names = cells.splitToList(header.text().toLowerCase(Locale.ROOT));
    if (!names.containsAll(COLUMNS)) {
      throw header.isNot("the header TIMESTAMP,ContextTokens,GeneratedTokens");
    }
    return lines.stream()
        .skip(1)
        .map(
            line -> {
              List<String> row = cells.splitToList(line.text());
              if (row.size() != names.size()) {
                throw line.refuse(
                    "this has " + row.size() + " cells and the header " + names.size());
              }
              List<String> own = COLUMNS.stream().map(names::indexOf).map(row::get).toList();
              return new Line(
                  line,
                  instant(line, own.get(0)),
                  tokens(line, "ContextTokens", own.get(1)),
                  tokens(line, "GeneratedTokens", own.get(2)));
            });
  }

  private static Instant instant(InputLine line, String text) {
    Matcher parts = TIME.matcher(text);
    String wrong =
        Words.quote(text)
            + " is not a time such as 2023-11-16 19:14:14.43; a spreadsheet has to save the date"
            + " and the seconds";
    if (!parts.matches()) {
      throw line.refuse(wrong);
    }
    try {
      return OffsetDateTime.parse(
              parts.group(1)
                  + "T"
                  + parts.group(2)
                  + "."
                  + Objects.requireNonNullElse(parts.group(3), "0")
                  + Objects.requireNonNullElse(parts.group(4), "Z"))
          .toInstant();
    } catch (DateTimeParseException e) {
      throw line.refuse(wrong);
    }
  }

  private static Line mooncake(InputLine line) {
    JsonNode fields;
    try {
      fields = JSON.readTree(line.text().toLowerCase(Locale.ROOT));
    } catch (JsonProcessingException e) {
      fields = JSON.nullNode();
    }
    if (!Stream.of("timestamp", "input_length", "output_length").allMatch(fields::has)) {
      throw line.isNot("a JSON object with timestamp, input_length and output_length");
    }
    double millis =
        line.value("timestamp", fields.get("timestamp").asText(), Values.number(0, 9e12));
    return new Line(
        line,
        Instant.EPOCH.plusNanos(Math.round(1e6 * millis)),
        tokens(line, "input_length", fields.get("input_length").asText()),
        tokens(line, "output_length", fields.get("output_length").asText()));
  }

  private static int tokens(InputLine line, String name, String text) {
    return line.value(name, text.replaceFirst("\\.0$", ""), Values.integer(0, Request.MOST_TOKENS));
  }
}
