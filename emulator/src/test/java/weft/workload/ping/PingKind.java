package weft.workload.ping;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.program.IdleProgram;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.scenario.read.WorkloadInput;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.Demand;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadKind;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ProgressLog;

/** A whole kind of workload, which only the tests register: rank 0 sends one message to rank 1. */
public final class PingKind implements WorkloadKind {
  private static final Schema SCHEMA = new Schema();
  public static final Key<Integer> BYTES =
      SCHEMA.key("workload.ping-bytes", Values.integer(1, 4096));

  /** Its block of a result. */
  @JsonRootName("ping")
  public record Report(long finishedPs) implements WorkloadReport {
    @Override
    public List<Map.Entry<String, String>> summaryLines() {
      return List.of(Map.entry("Ping", "answered after " + new Time(finishedPs)));
    }
  }

  @Override
  public Optional<String> type() {
    return Optional.of("ping");
  }

  @Override
  public Schema keys() {
    return SCHEMA;
  }

  @Override
  public Class<Report> reportType() {
    return Report.class;
  }

  @Override
  public PlannableSpec read(WorkloadInput input) {
    int bytes = input.settings().get(BYTES);
    return request -> new Ping(request.topology(), bytes);
  }

  private record Ping(Topology topology, int bytes) implements Workload {
    @Override
    public RankProgram programFor(int rank, ProgressLog progress) {
      return rank == 0 ? new Pinger(bytes, progress) : new IdleProgram();
    }

    @Override
    public Demand demand() {
      return new Demand(
          List.of(Demand.SampledMessage.of(topology, 0, 1, bytes, 1)), 0, 1, Optional.empty(), 1);
    }

    @Override
    public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
      return outcome.flows().get().findFirst().map(flow -> new Report(flow.endPs()));
    }
  }

  private static final class Pinger implements RankProgram {
    private final int bytes;
    private final ProgressLog progress;
    private boolean answered;

    Pinger(int bytes, ProgressLog progress) {
      this.bytes = bytes;
      this.progress = progress;
    }

    @Override
    public void onStart(Rank rank) {
      rank.sendAcknowledged(1, 0, 0, 0, bytes);
    }

    @Override
    public void onAcknowledged(Rank rank, long tag) {
      answered = true;
      progress.flowFinished(tag, 0, rank.nowPs());
    }

    @Override
    public void onData(Rank rank, int src, long tag, long received, long tailPs) {}

    @Override
    public void onWake(Rank rank, long token) {}

    @Override
    public boolean done() {
      return answered;
    }
  }
}
