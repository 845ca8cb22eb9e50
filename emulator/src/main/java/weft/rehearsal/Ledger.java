package weft.rehearsal;

import com.google.common.collect.Lists;
import java.util.List;
import weft.engine.Cast;
import weft.event.Hash;
import weft.event.Incidents;
import weft.event.Meters;
import weft.event.Tally;
import weft.fault.Fault;

/** Enters in a shard's totals what the ranks of a stage would have done. */
final class Ledger {
  private final Cast.Books books;
  private final Tally tally;
  private final int width;

  Ledger(Cast.Books books, int width) {
    this.books = books;
    this.tally = books.site().tally();
    this.width = width;
  }

  void enterCompute(long fromPs, long toPs, double speed) {
    books.meters().compute().add(fromPs, toPs, (int) Math.round(Meters.FULL_SPEED * speed * width));
  }

  /** One act, whose healthy excerpt stands for the whole stage and for all steps. */
  void enterTraffic(Timings.Steady healthy, long fromPs, long toPs) {
    Repertoire.Sample sample = healthy.sample();
    double times = (double) width / sample.places().cardinality() / sample.share();
    Tally one = healthy.outcome().tally();
    long bytes = Math.round(one.deliveredBytes * times);
    tally.sentBytes += bytes;
    tally.deliveredBytes += bytes;
    tally.pfcPauses += Math.round(one.pfcPauses * times);
    tally.ecnMarks += Math.round(one.ecnMarks * times);
    tally.maxQueueBytes = Math.max(tally.maxQueueBytes, one.maxQueueBytes);
    tally.digest += Hash.of(one.digest, toPs);
    healthy
        .outcome()
        .busyPs()
        .forEach((medium, ps) -> books.meters().of(medium).spread(fromPs, toPs, ps * times));
  }

  /** A stage's acts of one kind follow each other, as a port's chunks do. */
  void enterDelay(Fault fault, Act act, long ps) {
    books
        .site()
        .incidents()
        .delayLink(
            books.health().faults().indexOf(fault), act.stage(), act.kind() - Act.SENDS, false, ps);
  }

  /** What an excerpt lost, so many times over. */
  void enterLosses(Excerpt excerpt, Excerpt.Outcome outcome, double times) {
    Tally one = outcome.tally();
    long dropped = Math.round(one.droppedBytes * times);
    tally.sentBytes += dropped;
    tally.droppedBytes += dropped;
    tally.retransmittedBytes += Math.round(one.retransmittedBytes * times);
    tally.timeouts += Math.round(one.timeouts * times);
    tally.pfcWatchdogTrips += Math.round(one.pfcWatchdogTrips * times);
    List<Fault> listed = books.health().faults();
    for (Incidents.Toll toll : outcome.tolls()) {
      Fault fault = excerpt.faults().get(toll.fault());
      boolean timed = listed.contains(fault);
      int position =
          timed ? listed.indexOf(fault) : Lists.transform(listed, Fault::settled).indexOf(fault);
      books
          .site()
          .incidents()
          .add(
              new Incidents.Toll(
                  position,
                  Math.round(toll.lostBytes() * times),
                  toll.gpus(),
                  toll.openGaps(),
                  timed ? toll.mendedPs() : 0,
                  0,
                  0,
                  0));
    }
    outcome.breaks().forEach(books.site().incidents()::broke);
  }
}
