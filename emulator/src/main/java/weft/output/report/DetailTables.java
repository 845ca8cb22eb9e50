package weft.output.report;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import weft.analysis.energy.PowerTrace;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.engine.recovery.Attempt;
import weft.event.BusyMeters;
import weft.inventory.Inventory;
import weft.output.text.CsvCells;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.units.Time;
import weft.workload.core.ProgressLog;
import weft.workload.flow.FlowWorkload;
import weft.workload.training.TimeSplit;

/** The tables of a run folder, as CSV. */
public record DetailTables(Path folder, FinishedRun run, Result result) {
  public void write() throws IOException {
    PowerTrace power = run.power(Time.ofMicros(result.timeUs()).ps());
    table("power.csv", "from_us,load_kw,grid_kw", power.rows());
    Files.writeString(folder.resolve("power.svg"), power.svg());
    List<Map.Entry<String, String>> names =
        run.plan().scenario().cluster().outskirts().aliases().entries().toList();
    if (!names.isEmpty()) {
      table(
          "names.csv",
          "device,name_in_file",
          names.stream().map(name -> List.of(name.getValue(), CsvCells.asText(name.getKey()))));
    }
    Attempt attempt = run.job().current();
    List<Integer> gpus = attempt.gpus();
    table(
        "ranks.csv",
        "rank,gpu,finished,last_finish_us",
        run.ranks().stream()
            .map(
                rank ->
                    List.of(
                        rank.rank(),
                        gpus.get(rank.rank()),
                        rank.finished(),
                        micros(rank.finishedPs()))));
    ports();
    load();
    if (attempt.workload() instanceof FlowWorkload flows) {
      table(
          "flows.csv",
          "src,dst,bytes,start_us,fct_us",
          run.flows().map(row -> flow(flows.traffic().flow(row.id()), row, gpus)));
    }
    if (result.jobs() != null) {
      table(
          "jobs.csv",
          "name,status,gpus,start_us,time_us",
          result.jobs().stream()
              .map(
                  job ->
                      List.of(
                          CsvCells.asText(job.name()),
                          job.status(),
                          job.gpus(),
                          micros(Time.ofMicros(job.startUs()).ps()),
                          micros(Time.ofMicros(job.timeUs()).ps()))));
    }
    List<ProgressLog.SpanRow> spans = run.spans().toList();
    if (!spans.isEmpty()) {
      table(
          "spans.csv",
          "rank,doing,from_us,to_us",
          spans.stream()
              .map(
                  span ->
                      List.of(
                          span.rank(),
                          TimeSplit.nameOf(span.kind()),
                          micros(span.fromPs()),
                          micros(span.toPs()))));
    }
  }

  private void ports() throws IOException {
    Topology topology = run.plan().topology();
    table(
        "ports.csv",
        "device,port,peer,wire_bytes,max_queue_bytes,pauses_received,dropped_bytes,busy_us,stopped_us",
        run.ports()
            .map(
                port ->
                    List.of(
                        topology.name(port.device()),
                        port.port(),
                        topology.name(port.peer()),
                        port.wireBytes(),
                        port.maxQueueBytes(),
                        port.pausesReceived(),
                        port.droppedBytes(),
                        micros(port.healthyBusyPs()),
                        micros(port.stoppedPs()))));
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
                      micros(bin * binPs),
                      micros(toPs),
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

  private List<?> flow(Flow flow, ProgressLog.FlowRow row, List<Integer> gpus) {
    Topology topology = run.plan().topology();
    return List.of(
        gpus.get(flow.src()),
        flow.dst() < topology.gpus() ? gpus.get(flow.dst()) : topology.name(flow.dst()),
        flow.bytes(),
        micros(row.startPs()),
        micros(row.endPs() - row.startPs()));
  }

  private void table(String name, String header, Stream<List<?>> rows) throws IOException {
    CSVFormat format =
        CSVFormat.DEFAULT.builder().setHeader(header.split(",")).setRecordSeparator('\n').get();
    try (CSVPrinter printer = format.print(Files.newBufferedWriter(folder.resolve(name)))) {
      printer.printRecords(rows);
    }
  }

  private static String share(double busy, double all) {
    return String.format(Locale.ROOT, "%.5f", Math.min(1, busy / Math.max(1, all)));
  }

  private static String micros(long ps) {
    return BigDecimal.valueOf(ps, 6).stripTrailingZeros().toPlainString();
  }
}
