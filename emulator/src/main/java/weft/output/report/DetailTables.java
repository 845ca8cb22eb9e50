package weft.output.report;

import com.google.common.collect.Maps;
import java.io.BufferedWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.Uncheck;
import weft.analysis.diagnosis.ExplainedPath;
import weft.analysis.energy.PowerTrace;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.event.BusyMeters;
import weft.fault.DeviceNames;
import weft.input.Words;
import weft.inventory.Inventory;
import weft.output.text.CsvCells;
import weft.topology.Medium;
import weft.units.Time;
import weft.workload.core.DetailTable;

/** The tables of a run folder, as CSV. */
public record DetailTables(FinishedRun run, Result result, Destination destination) {
  /** Where tables go, by their file names. */
  interface Destination {
    Writer open(String name) throws IOException;

    /** Removes a table that is not whole. */
    void discard(String name) throws IOException;
  }

  /**
   * The tables by their file names, each compressed with gzip. {@code warnings} hears of any that
   * Weft failed to make.
   */
  public static Map<String, byte[]> packed(
      FinishedRun run, Result result, Consumer<String> warnings) {
    Map<String, ByteArrayOutputStream> files = new TreeMap<>();
    Destination memory =
        new Destination() {
          @Override
          public Writer open(String name) throws IOException {
            return new BufferedWriter(
                new OutputStreamWriter(
                    new GZIPOutputStream(
                        files.computeIfAbsent(name, any -> new ByteArrayOutputStream())),
                    StandardCharsets.UTF_8));
          }

          @Override
          public void discard(String name) {
            files.remove(name);
          }
        };
    for (IORunnable table : new DetailTables(run, result, memory).writers()) {
      Uncheck.run(() -> RunFolder.attempt(table, "a table", warnings));
    }
    return new TreeMap<>(Maps.transformValues(files, ByteArrayOutputStream::toByteArray));
  }

  /** One for each table, or for a few that belong together. */
  List<IORunnable> writers() {
    return List.of(
        this::power,
        this::names,
        this::ranks,
        this::ports,
        this::load,
        this::path,
        this::repairs,
        this::ofWorkload);
  }

  private void power() throws IOException {
    List<PowerTrace.Interval> power = run.power(Time.ofMicros(result.timeUs()).ps()).intervals();
    table(
        "power.csv",
        "from_us,load_kw,grid_kw",
        power.stream().map(each -> List.of(each.fromUs(), each.loadKw(), each.gridKw())));
    String chart = ReportCharts.power(run.plan().scenario().cluster(), power);
    try (Writer file = destination.open("power.svg")) {
      file.write(chart);
    }
  }

  private void names() throws IOException {
    List<Map.Entry<String, String>> names =
        run.plan().scenario().cluster().imported().aliases().entries().toList();
    if (!names.isEmpty()) {
      table(
          "names.csv",
          "device,name_in_file",
          names.stream().map(name -> List.of(name.getValue(), name.getKey())));
    }
  }

  private void ranks() throws IOException {
    List<Integer> gpus = run.job().current().gpus();
    table(
        "ranks.csv",
        "rank,gpu,finished,last_finish_us,device",
        run.ranks().stream()
            .map(
                rank ->
                    List.of(
                        rank.rank(),
                        gpus.get(rank.rank()),
                        rank.finished(),
                        DetailTable.micros(rank.finishedPs()),
                        run.plan().scenario().cluster().names().of(gpus.get(rank.rank())))));
  }

  private void path() throws IOException {
    table(
        "path.csv",
        "from_us,to_us,device,cause,target",
        run.criticalPath(result).stream()
            .map(
                leg ->
                    List.of(
                        DetailTable.micros(leg.fromPs()),
                        DetailTable.micros(leg.toPs()),
                        leg.device() == ExplainedPath.NO_DEVICE
                            ? ""
                            : run.plan().scenario().cluster().names().of(leg.device()),
                        Words.of(leg.blame().cause()),
                        leg.blame().target())));
  }

  private void repairs() throws IOException {
    if (!result.repairs().isEmpty()) {
      table(
          "repairs.csv",
          "link,state,cost_us,cost_measured",
          result.repairs().stream()
              .map(
                  repair ->
                      List.of(
                          repair.target(),
                          repair.state(),
                          repair.costUs() == null ? "" : BigDecimal.valueOf(repair.costUs()),
                          repair.costMeasured() ? 1 : 0)));
    }
  }

  private void ofWorkload() throws IOException {
    for (DetailTable own : run.workloadTables(result)) {
      table(own.fileName(), own.header(), own.rows());
    }
  }

  private void ports() throws IOException {
    DeviceNames names = run.plan().scenario().cluster().names();
    table(
        "ports.csv",
        "device,port,peer,wire_bytes,max_queue_bytes,pauses_received,dropped_bytes,busy_us,stopped_us,emulated",
        run.ports()
            .map(
                port ->
                    List.of(
                        names.of(port.device()),
                        names.portNumber(port.device(), port.port()),
                        names.of(port.peer()),
                        port.wireBytes(),
                        port.emulated() ? port.maxQueueBytes() : "",
                        port.emulated() ? port.pausesReceived() : "",
                        port.droppedBytes(),
                        DetailTable.micros(port.healthyBusyPs()),
                        port.emulated() ? DetailTable.micros(port.stoppedPs()) : "",
                        port.emulated() ? 1 : 0)));
  }

  private void load() throws IOException {
    long endPs = Time.ofMicros(result.timeUs()).ps();
    BusyMeters meters = run.meters(endPs);
    Inventory inventory = Inventory.of(run.plan().scenario().cluster());
    long binPs = meters.compute().binPs();
    table(
        "load.csv",
        "from_us,to_us,fabric,scale_up,compute,queued_bytes",
        IntStream.iterate(0, bin -> bin * binPs < endPs, bin -> bin + 1)
            .mapToObj(
                bin -> {
                  long toPs = Math.min(endPs, (bin + 1) * binPs);
                  double ps = (double) (toPs - bin * binPs);
                  return List.of(
                      DetailTable.micros(bin * binPs),
                      DetailTable.micros(toPs),
                      share(
                          meters.of(Medium.FABRIC).busyPs(bin) / ps,
                          2.0 * inventory.links(Medium.FABRIC)),
                      share(
                          (meters.of(Medium.NVLINK).busyPs(bin)
                                  + meters.of(Medium.FIBRE).busyPs(bin))
                              / ps,
                          2.0 * (inventory.links(Medium.NVLINK) + inventory.links(Medium.FIBRE))),
                      share(
                          meters.compute().busyPs(bin) / ps,
                          (double) BusyMeters.FULL_SPEED * run.plan().topology().gpus()),
                      Math.round(meters.queues().busyPs(bin) / ps * BusyMeters.QUEUE_UNIT_BYTES));
                }));
  }

  private void table(String name, String header, Stream<List<?>> rows) throws IOException {
    CSVFormat format =
        CSVFormat.DEFAULT.builder().setHeader(header.split(",")).setRecordSeparator('\n').get();
    try (CSVPrinter printer = format.print(destination.open(name))) {
      printer.printRecords(rows.map(row -> row.stream().map(DetailTables::cell).toList()));
    } catch (RuntimeException | OutOfMemoryError e) {
      // Half a table would pass for a whole one.
      destination.discard(name);
      throw e;
    }
  }

  private static String share(double busy, double all) {
    return String.format(Locale.ROOT, "%.5f", Math.min(1, busy / Math.max(1, all)));
  }

  private static String cell(Object value) {
    return value instanceof BigDecimal number
        ? number.toPlainString()
        : value instanceof String text ? CsvCells.asText(text) : value.toString();
  }
}
