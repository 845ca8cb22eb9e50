package weft.engine.reuse;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortFigure;
import weft.engine.core.RankSums;
import weft.engine.core.SampleBuilder;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardReport.Audit;
import weft.engine.core.ShardSample;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.engine.reuse.booking.BookedPath;
import weft.engine.reuse.booking.BookedRanks;
import weft.engine.reuse.booking.BookedTotals;
import weft.engine.reuse.booking.Ledger;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Occurrence;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.fault.HealthTimeline;
import weft.port.PortModel;
import weft.topology.Medium;
import weft.workload.core.PlacedJob;
import weft.workload.progress.ReplayLog;

/** Reads a ledger at a time, and gives the samples and the report that shards would give. */
final class LedgerReader {
  private static final List<Medium> MEDIA = List.of(Medium.values());

  private final PortIndex index;
  private final ExcerptRunner runner;
  private final Supplier<SampleBuilder> builder;
  private Optional<BookedPorts> lastPorts = Optional.empty();
  private Map<Occurrence.Observed, Double> lastObserved = Map.of();
  private long lastPs;
  private @Nullable JobAttempts attempts;

  /** The index is this reader's own, as another thread may be routing. */
  LedgerReader(PortIndex index, ExcerptRunner runner) {
    this.index = index;
    this.runner = runner;
    builder =
        Suppliers.memoize(
            () ->
                new SampleBuilder(
                    index.topology(), IntStream.range(0, index.topology().devices()).toArray()));
  }

  /** What has happened since the last sample or, with {@code overall}, since the run began. */
  ShardSample sample(RunPlan plan, Ledger ledger, long nowPs, boolean overall) {
    if (overall) {
      lastPorts = Optional.empty();
      lastObserved = Map.of();
      lastPs = 0;
    }
    BookedTotals totals = new BookedTotals(ledger, index, nowPs);
    BookedPorts ports = new BookedPorts(totals, index, lastObserved);
    JobAttempts job = attemptsAt(plan, ledger, nowPs);
    HealthTimeline health = new HealthTimeline(plan.topology(), plan.scenario().faults());
    ShardSample sample =
        builder
            .get()
            .build(
                nowPs,
                counters(totals),
                RankSums.of(
                    new BookedRanks(ledger, jobsOf(plan, job), nowPs).rows(),
                    job,
                    overall ? 0 : nowPs),
                totals.computedPs(),
                (port, tier) -> {
                  BookedPorts.Seen seen = ports.seen(port);
                  tier.wireBytes += ports.wireBytes(port);
                  tier.pauses += Math.round(seen.pauses);
                  tier.droppedBytes += Math.round(seen.droppedBytes);
                  boolean isFirst = lastPorts.isEmpty();
                  BookedPorts.Seen before =
                      isFirst ? new BookedPorts.Seen() : lastPorts.get().seen(port);
                  double busyPs =
                      ports.healthyBusyPs(port)
                          - (isFirst ? 0 : lastPorts.get().healthyBusyPs(port));
                  double speed = health.state(index.device(port), index.port(port), nowPs).speed();
                  return (ports.isOnlyBooked(port) ? PortFigure.NO_CHUNKS : 0)
                      | tier.count(
                          Doubles.constrainToRange(
                              busyPs / (speed > 0 ? speed : 1) / Math.max(1, nowPs - lastPs), 0, 1),
                          seen.recentQueueBytes,
                          seen.pauses - before.pauses,
                          seen.droppedBytes - before.droppedBytes);
                });
    lastPorts = Optional.of(ports);
    lastObserved = totals.observed();
    lastPs = nowPs;
    return sample;
  }

  ShardReport report(RunPlan plan, Ledger ledger, long endPs, @Nullable ReplayLog replay) {
    BookedTotals totals = new BookedTotals(ledger, index, endPs);
    TrafficCounters counters = counters(totals);
    long[] ports = new BookedPorts(totals, index, Map.of()).rows(counters, endPs);
    FaultImpacts impacts = new FaultImpacts();
    totals
        .observed()
        .forEach(
            (seen, amount) ->
                seen.report()
                    .impacts()
                    .forEach(
                        impact ->
                            impacts.add(
                                seen.timed() ? impact : impact.timeless(),
                                seen.faults().get(impact.fault()),
                                amount * seen.times())));
    totals
        .stuck()
        .forEach(seen -> seen.report().brokenConnections().forEach(impacts::addBrokenConnection));
    List<PlacedJob> jobs = jobsOf(plan, attemptsAt(plan, ledger, endPs));
    BookedRanks ranks = new BookedRanks(ledger, jobs, endPs);
    return new ShardReport(
        counters,
        runner.mostActors(),
        new ArrayList<>(ranks.rows()),
        new long[0],
        ranks.spans(),
        ports,
        impacts.impacts(),
        impacts.brokenConnections(),
        totals.stuck().stream()
            .limit(1)
            .flatMap(seen -> seen.report().waits().stream())
            .collect(Collectors.toCollection(ArrayList::new)),
        meters(ledger, endPs),
        new long[0][],
        IntStream.range(0, jobs.size())
            .mapToObj(
                job ->
                    new ShardReport.Booked(
                        BookedPath.of(job, ledger, endPs),
                        totals.faultDelaysPs(job, plan.scenario().faults().size())))
            .collect(Collectors.toCollection(ArrayList::new)),
        new Audit(ledger.errorUntil(endPs), runner.emulatedBytes(), ledger.endsAlonePs(), replay));
  }

  long[] counts(Ledger ledger, long nowPs) {
    return new BookedPorts(new BookedTotals(ledger, index, nowPs), index, Map.of()).counts();
  }

  /** The payload that has been delivered by a time. */
  double deliveredBytes(Ledger ledger, long nowPs) {
    return new BookedTotals(ledger, index, nowPs).counters().bookedBytes;
  }

  /** The jobs of a replay have a record of their own, and none of their ranks. */
  private static List<PlacedJob> jobsOf(RunPlan plan, JobAttempts attempts) {
    return plan.replays() ? List.of() : attempts.jobs();
  }

  private TrafficCounters counters(BookedTotals totals) {
    TrafficCounters counters = totals.counters();
    counters.chunkHops = runner.chunkHops();
    return counters;
  }

  private BusyMeters meters(Ledger ledger, long endPs) {
    BusyMeters meters = BusyMeters.sum(List.of(), Math.max(1, endPs));
    long binPs = meters.compute().binPs();
    IdentityHashMap<Occurrence, Map<Medium, Double>> busyPs = new IdentityHashMap<>();
    BookedTotals before = new BookedTotals(ledger, index, 0);
    for (long fromPs = 0; fromPs < endPs; fromPs += binPs) {
      long atPs = fromPs;
      BookedTotals earlier = before;
      BookedTotals after = new BookedTotals(ledger, index, Math.min(endPs, fromPs + binPs));
      meters
          .compute()
          .book(atPs, BusyMeters.FULL_SPEED * (after.computedPs() - earlier.computedPs()));
      after
          .amounts()
          .forEach(
              (what, amount) ->
                  busyPs
                      .computeIfAbsent(what, this::busyPsByMedium)
                      .forEach(
                          (medium, ps) ->
                              meters
                                  .of(medium)
                                  .book(
                                      atPs,
                                      ps * (amount - earlier.amounts().getOrDefault(what, 0.0)))));
      after
          .observed()
          .forEach(
              (seen, amount) ->
                  meters
                      .queues()
                      .book(
                          atPs,
                          seen.report().meters().queues().totalPs()
                              * seen.times()
                              * (amount - earlier.observed().getOrDefault(seen, 0.0))));
      before = after;
    }
    return meters;
  }

  private Map<Medium, Double> busyPsByMedium(Occurrence what) {
    double[] sums = new double[Medium.values().length];
    Footprint footprint = what.footprint();
    for (int i = 0; i < footprint.ports().length; i++) {
      PortModel model = index.model(footprint.ports()[i]);
      sums[MEDIA.indexOf(index.medium(footprint.ports()[i]))] +=
          footprint.wireBytes()[i] * model.psPerByte() * model.width();
    }
    return Maps.toMap(MEDIA, medium -> sums[MEDIA.indexOf(medium)]);
  }

  private JobAttempts attemptsAt(RunPlan plan, Ledger ledger, long ps) {
    List<AttemptEnd> ends = ledger.attemptEnds(ps);
    if (attempts == null || !attempts.ends().equals(ends)) {
      attempts =
          new JobAttempts(
              plan.scenario(),
              new HealthTimeline(plan.topology(), plan.scenario().faults()),
              plan.workload());
      ends.forEach(attempts::recover);
    }
    return attempts;
  }
}
