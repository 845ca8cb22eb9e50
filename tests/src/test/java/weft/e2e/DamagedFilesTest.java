package weft.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import org.apache.commons.io.file.PathUtils;
import weft.e2e.support.Runs;
import weft.engine.plan.RunPlan;
import weft.experiment.calibration.MeasurementTable;
import weft.experiment.calibration.NcclLog;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.report.HtmlReport;
import weft.output.report.Perfetto;
import weft.output.report.StoredRun;
import weft.scenario.read.ScenarioReader;

/**
 * Every reader of files gets its sample cut short or altered, and gives a result or a clear error.
 */
@Tag("quick")
class DamagedFilesTest {
  private static final List<String> ODD_WORDS =
      List.of(
          "",
          "0",
          "-1",
          "1.5",
          "1e999",
          "NaN",
          "2147483648",
          "99999999999999999999",
          "null",
          "x",
          "\"",
          "{",
          "[]",
          ",",
          "\n",
          "\0");

  private static Path folder;

  /** A file, and what reads it. */
  record Sample(String file, Runnable reader) {
    @Override
    public String toString() {
      return file;
    }
  }

  @BeforeContainer
  static void copySamples() throws IOException {
    folder = Files.createTempDirectory("samples");
    PathUtils.copyDirectory(Runs.ROOT.resolve("tests/pinned"), folder);
    PathUtils.copyDirectory(Runs.ROOT.resolve("tests/src/test/resources/samples"), folder);
    PathUtils.copyDirectory(
        Runs.ROOT.resolve("tests/src/test/resources/format-1"), folder.resolve("runs"));
    PathUtils.copyFileToDirectory(Runs.ROOT.resolve("examples/my-machine.conf"), folder);
    for (int rank = 0; rank < 2; rank++) {
      Files.write(folder.resolve("chakra." + rank + ".et"), chakraTrace(rank));
    }
    allSamples().forEach(sample -> sample.reader().run());
  }

  @AfterContainer
  static void removeSamples() throws IOException {
    PathUtils.deleteDirectory(folder);
  }

  @Provide
  Arbitrary<Sample> samples() {
    return Arbitraries.of(allSamples());
  }

  @Property(tries = 1200, seed = "1", shrinking = ShrinkingMode.OFF)
  void aDamagedFileGivesAResultOrOneLineThatNamesAFile(
      @ForAll("samples") Sample sample, @ForAll long seed) throws IOException {
    Path file = folder.resolve(sample.file());
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, damage(whole, new Random(seed)));
    try {
      sample.reader().run();
    } catch (BadInputException e) {
      assertThat(e.getMessage())
          .hasLineCount(1)
          .hasSizeLessThan(700)
          .matches("\\S.*: .{10,}")
          .doesNotContain("Exception", "java.");
    } finally {
      Files.write(file, whole);
    }
  }

  private static List<Sample> allSamples() {
    Stream<Sample> named =
        Stream.of(
                namedBy("htsim-files.conf", "files/htsim.topo", "files/htsim.cm"),
                namedBy("hpcc-files.conf", "files/hpcc-topology.txt", "files/hpcc-flows.txt"),
                namedBy("simai-files.conf", "files/simai-topology.txt", "files/aicb.txt"),
                namedBy("ibnetdiscover.conf", "files/ibnetdiscover.txt", "files/flows.csv"),
                namedBy("slurm.conf", "files/slurm.txt", "files/sizes.txt"),
                namedBy("goal-trace.conf", "files/trace.goal", "goal-trace.conf"),
                namedBy("serving-azure.conf", "files/requests.csv"),
                namedBy("serving-mooncake.conf", "files/requests.jsonl"),
                namedBy("chakra.conf", "chakra.1.et"),
                namedBy("model.conf", "config.json"),
                namedBy("own-machine.conf", "my-machine.conf"),
                namedBy("fleet-state.conf", "files/state.csv"),
                namedBy("replay.conf", "files/sacct.txt"),
                namedBy("iblinkinfo.conf", "iblinkinfo.txt"),
                namedBy("ibdiagnet.conf", "ibdiagnet2.db_csv"),
                namedBy("failures.conf", "failures.csv"),
                namedBy("jobs.conf", "jobs.conf"))
            .flatMap(Function.identity());
    Stream<Sample> stored =
        Stream.of(
                "flows/result.json",
                "flows/ports.csv",
                "flows/flows.csv",
                "flows/load.csv",
                "flows/power.csv",
                "flows/ranks.csv",
                "training/result.json",
                "training/spans.csv",
                "training/scenario.conf",
                "jobs/result.json")
            .map(
                file ->
                    new Sample(
                        "runs/" + file, () -> report(folder.resolve("runs/" + file).getParent())));
    Stream<Sample> measured =
        Stream.of(
            new Sample(
                "all_reduce.log",
                () ->
                    NcclLog.read(
                        text("all_reduce.log"),
                        new NcclLog.Hints(Optional.empty(), Optional.empty(), Optional.empty()),
                        warning -> {})),
            new Sample("times.csv", () -> MeasurementTable.read(text("times.csv"), title -> {})));
    return Stream.of(named, stored, measured).flatMap(Function.identity()).toList();
  }

  private static Stream<Sample> namedBy(String scenario, String... files) {
    return Stream.of(files)
        .map(
            file ->
                new Sample(
                    file,
                    () -> RunPlan.of(ScenarioReader.read(folder.resolve(scenario), List.of()))));
  }

  private static TextFile text(String file) {
    return TextFile.read(folder.resolve(file), 1);
  }

  private static void report(Path run) {
    HtmlReport.write(StoredRun.open(run));
    Perfetto.of(StoredRun.open(run));
    new DesignTable(new Designs(List.of(Design.read(run)))).byColumns();
  }

  /** Cuts the file short, flips a bit, or replaces, drops or repeats a word or a line. */
  private static byte[] damage(byte[] whole, Random random) {
    int at = random.nextInt(whole.length);
    String text = new String(whole, StandardCharsets.ISO_8859_1);
    String damaged =
        switch (random.nextInt(8)) {
          case 0 -> text.substring(0, at);
          case 1 ->
              text.substring(0, at)
                  + (char) (text.charAt(at) ^ 1 << random.nextInt(8))
                  + text.substring(at + 1);
          case 2 -> replaceOne(text, ".*\n?", random, line -> "");
          case 3 -> replaceOne(text, ".*\n?", random, line -> line + line);
          default ->
              replaceOne(
                  text, "[\\w.]+", random, word -> ODD_WORDS.get(random.nextInt(ODD_WORDS.size())));
        };
    return damaged.getBytes(StandardCharsets.ISO_8859_1);
  }

  private static String replaceOne(
      String text, String pattern, Random random, UnaryOperator<String> change) {
    List<MatchResult> parts = Pattern.compile(pattern).matcher(text).results().toList();
    MatchResult part = parts.get(random.nextInt(parts.size()));
    return text.substring(0, part.start())
        + change.apply(part.group())
        + text.substring(part.end());
  }

  /** Compute, then a message from rank 0 to rank 1, then an all-reduce. */
  private static byte[] chakraTrace(int rank) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    message(Map.of(1, "0.0.4")).writeDelimitedTo(file);
    message(Map.of(1, 1, 2, "matmul", 3, 4, 7, 20)).writeDelimitedTo(file);
    message(Map.of(1, 2, 3, 5 + rank, 5, 1)).toBuilder()
        .mergeFrom(attribute("comm_size", 4096))
        .mergeFrom(attribute(rank == 0 ? "comm_dst" : "comm_src", 1 - rank))
        .build()
        .writeDelimitedTo(file);
    message(Map.of(1, 3, 3, 7, 5, 2)).toBuilder()
        .mergeFrom(attribute("comm_size", 65_536))
        .mergeFrom(attribute("comm_type", 0))
        .build()
        .writeDelimitedTo(file);
    return file.toByteArray();
  }

  private static UnknownFieldSet attribute(String name, int value) {
    return UnknownFieldSet.newBuilder()
        .mergeLengthDelimitedField(10, message(Map.of(1, name, 9, value)).toByteString())
        .build();
  }

  /** Texts and integers, by their field numbers. */
  private static UnknownFieldSet message(Map<Integer, Object> fields) {
    UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
    fields.forEach(
        (number, value) -> {
          if (value instanceof String text) {
            message.mergeLengthDelimitedField(number, ByteString.copyFromUtf8(text));
          } else {
            message.mergeVarintField(number, (Integer) value);
          }
        });
    return message.build();
  }
}
