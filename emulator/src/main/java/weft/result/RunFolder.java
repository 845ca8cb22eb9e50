package weft.result;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOConsumer;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.job.Attempt;
import weft.scenario.ScenarioSource;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.units.Time;
import weft.workload.FlowWorkload;

/** The folder that {@code --out} names. It appears whole or not at all, and never over another. */
public final class RunFolder {
  public static final String RESULT = "result.json";
  public static final String SCENARIO = "scenario.conf";

  private final Path folder;

  /** Checks, before any time is spent on the run, that the folder can be made. */
  public RunFolder(Path folder) {
    this.folder = folder.toAbsolutePath().normalize();
    try {
      if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS) && !PathUtils.isEmptyDirectory(folder)) {
        throw taken();
      }
    } catch (IOException e) {
      throw taken();
    }
    Path existing = this.folder.getParent();
    while (existing != null && !Files.exists(existing)) {
      existing = existing.getParent();
    }
    if (existing == null || !Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new BadInputException(
          "--out " + folder, existing + " is not a folder that can be written to");
    }
  }

  /** Writes the result, the scenario with its files, and the detail tables. */
  public void write(FinishedRun run, Result result) {
    write(run.plan().scenario().source(), Json.of(result), draft -> fill(draft, run, result));
  }

  /** Writes the result of a run that was made elsewhere, with its scenario. */
  public void write(ScenarioSource source, String result) {
    write(source, result, draft -> {});
  }

  private void write(ScenarioSource source, String result, IOConsumer<Path> details) {
    Path draft = folder.resolveSibling("." + UUID.randomUUID() + ".weft");
    try {
      try {
        Files.createDirectories(draft);
        Files.writeString(draft.resolve(RESULT), result);
        Files.writeString(draft.resolve(SCENARIO), source.text());
        for (TextFile file : source.files()) {
          Files.writeString(draft.resolve(file.name()), file.text());
        }
        details.accept(draft);
        // A rename replaces an empty folder, and fails on any other.
        Files.move(draft, folder, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        if (Files.exists(draft)) {
          PathUtils.deleteDirectory(draft);
        }
      }
    } catch (IOException e) {
      throw new BadInputException(
          "--out " + folder, "the run folder could not be written: " + e.getMessage());
    }
  }

  private BadInputException taken() {
    return new BadInputException(
        "--out " + folder, "this already exists, and Weft writes over nothing; name a new folder");
  }

  private static void fill(Path draft, FinishedRun run, Result result) throws IOException {
    PowerTrace power = run.power(Time.ofMicros(result.timeUs()).ps());
    table(draft.resolve("power.csv"), "from_us,load_kw,grid_kw", power.rows());
    Files.writeString(draft.resolve("power.svg"), power.svg());
    Topology topology = run.plan().topology();
    List<Map.Entry<String, String>> names =
        run.plan().scenario().cluster().outskirts().aliases().entries().toList();
    if (!names.isEmpty()) {
      table(
          draft.resolve("names.csv"),
          "device,name_in_file",
          names.stream().map(name -> List.of(name.getValue(), Cells.asText(name.getKey()))));
    }
    Attempt attempt = run.job().current();
    List<Integer> gpus = attempt.gpus();
    table(
        draft.resolve("ranks.csv"),
        "rank,gpu,finished,last_finish_us",
        run.ranks().stream()
            .map(
                rank ->
                    List.of(
                        rank.rank(),
                        gpus.get(rank.rank()),
                        rank.finished(),
                        micros(rank.finishedPs()))));
    table(
        draft.resolve("ports.csv"),
        "device,port,peer,wire_bytes,max_queue_bytes,pauses_received",
        run.ports()
            .map(
                port ->
                    List.of(
                        topology.name(port.device()),
                        port.port(),
                        topology.name(topology.plugged(port.device(), port.port()).peer()),
                        port.wireBytes(),
                        port.maxQueueBytes(),
                        port.pausesReceived())));
    if (attempt.workload() instanceof FlowWorkload flows) {
      table(
          draft.resolve("flows.csv"),
          "src,dst,bytes,start_us,fct_us",
          run.flows()
              .map(
                  row -> {
                    Flow flow = flows.traffic().flow(row.id());
                    return List.of(
                        gpus.get(flow.src()),
                        flow.dst() < topology.gpus()
                            ? gpus.get(flow.dst())
                            : topology.name(flow.dst()),
                        flow.bytes(),
                        micros(row.startPs()),
                        micros(row.endPs() - row.startPs()));
                  }));
    }
  }

  private static void table(Path file, String header, Stream<List<?>> rows) throws IOException {
    CSVFormat format =
        CSVFormat.DEFAULT.builder().setHeader(header.split(",")).setRecordSeparator('\n').get();
    try (CSVPrinter printer = format.print(Files.newBufferedWriter(file))) {
      printer.printRecords(rows);
    }
  }

  private static String micros(long ps) {
    return BigDecimal.valueOf(ps, 6).stripTrailingZeros().toPlainString();
  }
}
