package weft.engine.reuse.booking;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.workload.core.PlacedJob;
import weft.workload.core.Scripted;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundsDone;

/** Where the ranks of a booked run stand at a time. */
public final class BookedRanks {
  private final Ledger ledger;
  private final List<PlacedJob> jobs;
  private final long untilPs;

  /** {@code jobs} are the attempts that are under way then. */
  public BookedRanks(Ledger ledger, List<PlacedJob> jobs, long untilPs) {
    this.ledger = ledger;
    this.jobs = jobs;
    this.untilPs = untilPs;
  }

  public List<ProgressLog.RankRow> rows() {
    List<ProgressLog.RankRow> rows = new ArrayList<>();

    for (int number = 0; number < jobs.size(); number++) {
      PlacedJob job = jobs.get(number);
      JobProgress progress =
          new JobProgress(job.scripted(), bookingsOf(number), ledger.healthyStepPs(number));
      int busyRanks = job.scripted().roundSchedule().step().ranks();
      int replicaRanks = job.scripted().replicaRanks();
      for (int first = 0; first < busyRanks; first += replicaRanks) {
        ProgressLog.RankRow row = progress.rowOf(first);
        job.ranks().subList(first, first + replicaRanks).forEach(rank -> rows.add(row.of(rank)));
      }
      job.ranks()
          .subList(busyRanks, job.ranks().size())
          .forEach(
              rank ->
                  rows.add(new ProgressLog.RankRow(rank, true, 0, 0, RoundsDone.IDLE, List.of())));
    }
    return rows;
  }

  /**
   * The timeline of the attempt's first step, as {@link ProgressLog#packedSpans} packs it. Several
   * jobs have none.
   */
  public long[] spans() {
    ProgressLog log = new ProgressLog();
    if (jobs.size() == 1) {
      bookingsOf(0).stream()
          .limit(1)
          .forEach(
              first ->
                  ProgressLog.SpanRow.unpack(first.round().spans.packedSpans())
                      .filter(span -> first.fromPs() + span.toPs() <= untilPs)
                      .forEach(
                          span ->
                              log.spansOf(span.rank())
                                  .add(
                                      new ProgressLog.SpanRow(
                                          span.rank(),
                                          span.kind(),
                                          first.fromPs() + span.fromPs(),
                                          first.fromPs() + span.toPs()))));
    }
    return log.packedSpans();
  }

  /** Those of the job's latest attempt. */
  private List<Booking> bookingsOf(int job) {
    long startPs = jobs.get(job).startPs();
    return ledger.bookings(untilPs).stream()
        .filter(each -> each.job() == job && each.fromPs() >= startPs)
        .toList();
  }

  /** The rounds of one job, counted by the played round that each is like. */
  private final class JobProgress {
    private final Scripted scripted;
    private final Map<PlayedRound, Long> counts = new LinkedHashMap<>();
    private RoundsDone rounds = RoundsDone.NONE;
    private @Nullable Booking lastFinished;
    private @Nullable Booking underWay;

    JobProgress(Scripted scripted, List<Booking> bookings, long healthyStepPs) {
      this.scripted = scripted;
      for (Booking booking : bookings) {
        long finished = booking.finishedBy(untilPs);
        if (finished > 0) {
          counts.merge(booking.round(), finished, Long::sum);
          rounds =
              rounds.plus(
                  finished,
                  booking.periodPs(),
                  booking.fromPs() + finished * booking.periodPs(),
                  booking.round().scripts.saves());
          lastFinished = booking;
        }
        underWay = finished < booking.count() ? booking : underWay;
      }
      rounds =
          scripted.keepsEveryRound()
              ? RoundsDone.kept(rounds.count(), rounds.endPs())
              : rounds.withFirst(healthyStepPs);
    }

    ProgressLog.RankRow rowOf(int rank) {

      Function<PlayedRound, ProgressLog.RankRow> own = round -> round.rowOf(rank);
      long tasks = 0;
      List<Long> spentPs = List.of();
      for (Map.Entry<PlayedRound, Long> each : counts.entrySet()) {
        tasks += each.getValue() * own.apply(each.getKey()).finished();
        spentPs =
            ProgressLog.RankRow.spentSum(
                spentPs, own.apply(each.getKey()).spentPs(), each.getValue());
      }
      long finishedPs =
          lastFinished == null
              ? 0
              : rounds.endPs()
                  - lastFinished.round().takenPs
                  + own.apply(lastFinished.round()).finishedPs();
      boolean done = rounds.count() == scripted.roundSchedule().rounds();
      if (scripted.keepsEveryRound()) {
        return new ProgressLog.RankRow(rank, done, rounds.count(), finishedPs, rounds, spentPs);
      }
      if (underWay != null) {
        long withinPs = underWay.withinPs(untilPs);
        LongArrayList endsPs =
            underWay.round().taskEndsPs.get(rank / underWay.round().scripts.trace().width());
        int found = Arrays.binarySearch(endsPs.elements(), 0, endsPs.size(), withinPs + 1);
        int ended = found < 0 ? -found - 1 : found;
        ProgressLog.RankRow last = own.apply(underWay.round());
        done =
            rounds.count() == scripted.roundSchedule().rounds() - 1
                && last.done()
                && last.finishedPs() <= withinPs;
        tasks += Math.min(ended, last.finished());
        finishedPs =
            ended == 0
                ? finishedPs
                : Math.max(underWay.fromPs(), rounds.endPs()) + endsPs.getLong(ended - 1);
      }
      return new ProgressLog.RankRow(rank, done, tasks, finishedPs, rounds, spentPs);
    }
  }
}
