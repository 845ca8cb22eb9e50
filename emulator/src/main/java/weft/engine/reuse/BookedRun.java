package weft.engine.reuse;

import com.google.common.base.Throwables;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardSample;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.booking.Booker;
import weft.engine.reuse.booking.Ledger;
import weft.engine.reuse.booking.ScriptLibrary;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.replay.ReplayRecord;
import weft.engine.reuse.replay.Replayer;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Recorder;
import weft.scenario.spec.Scenario;

/**
 * A run that reuses times. A thread of its own books the run ahead of the clock, so that no excerpt
 * holds up a pause or an injection. When the faults change it books the run again from the times
 * that it has, and emulates only what is new.
 */
public final class BookedRun implements AutoCloseable {
  private final ExcerptRunner runner;
  private final LedgerReader reader;
  private final Thread thread = new Thread(this::book, "weft-booker");
  private final Runnable onEnd;
  private volatile Edition edition;
  private volatile @Nullable Throwable failure;
  private volatile long wantedPs;
  private volatile boolean closed;

  /** The run under one list of faults. */
  private record Edition(RunPlan plan, Ledger ledger, ReplayRecord replay) {
    Edition(RunPlan plan) {
      this(plan, new Ledger(), new ReplayRecord());
    }
  }

  /** {@code onEnd} is called from another thread when the run's end has been found. */
  public BookedRun(RunPlan plan, ExcerptRunner runner, Runnable onEnd) {
    this.onEnd = onEnd;
    this.runner = runner;
    reader = new LedgerReader(new PortIndex(plan), runner);
    edition = new Edition(plan);
    thread.setDaemon(true);
  }

  public void start() {
    thread.start();
  }

  /** Takes the scenario with other faults, which differ only after the time that has been read. */
  public void amend(Scenario scenario) {
    edition = new Edition(edition.plan.under(scenario));
    LockSupport.unpark(thread);
  }

  /**
   * Asks for the run to be booked beyond a time. Returns how far it is known, or throws what
   * stopped the booking.
   */
  public long want(long ps) {
    if (failure != null) {
      Throwables.throwIfUnchecked(failure);
      throw new IllegalStateException(failure);
    }
    wantedPs = ps;
    LockSupport.unpark(thread);
    return edition.ledger.knownUntilPs();
  }

  /**
   * How the run ends, if that is no later than a time which is known. Otherwise it is cancelled
   * then.
   */
  public RunEnding endingBy(long ps) {
    return ending()
        .filter(own -> own.atPs() <= ps)
        .orElseGet(
            () -> new RunEnding(RunEnding.Kind.CANCELLED, ps, ps, edition.ledger.attemptEnds(ps)));
  }

  /** The run's own end, once it has been found. */
  public Optional<RunEnding> ending() {
    return edition.ledger.ending();
  }

  public long chunkHops() {
    return runner.chunkHops();
  }

  public int actors() {
    return runner.mostActors();
  }

  public double deliveredBytes(long nowPs) {
    return reader.deliveredBytes(edition.ledger, nowPs);
  }

  /** As {@link PortSampler#recent}, or {@link PortSampler#overall}. */
  public ShardSample sample(long nowPs, boolean overall) {
    return reader.sample(edition.plan, edition.ledger, nowPs, overall);
  }

  /** As {@link PortSampler#counts}. */
  public long[] counts(long nowPs) {
    return reader.counts(edition.ledger, nowPs);
  }

  public ShardReport report(long endPs) {
    return reader.report(
        edition.plan,
        edition.ledger,
        endPs,
        edition.plan.replays() ? edition.replay.until(endPs) : null);
  }

  @Override
  public void close() {
    closed = true;
    runner.abandon();
    LockSupport.unpark(thread);
  }

  private void book() {
    try {
      RunPlan first = edition.plan;
      ScriptLibrary library =
          new ScriptLibrary(first, new Recorder(first, runner, new PortIndex(first)));
      while (!closed) {
        book(edition, library);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      failure = e;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Each change of the faults makes a new edition.
  private void book(Edition own, ScriptLibrary library) {
    BooleanSupplier step =
        own.plan.replays()
            ? new Replayer(own.plan, runner, library, own.ledger, own.replay)::step
            : Booker.of(own.plan, library, own.ledger)::step;
    while (!closed && edition == own) {
      if (own.ledger.ending().isPresent() || own.ledger.knownUntilPs() > wantedPs) {
        LockSupport.park();
      } else if (!step.getAsBoolean()) {
        throw new IllegalStateException("the run has neither an end nor anything to do");
      } else if (own.ledger.ending().isPresent()) {
        onEnd.run();
      }
    }
  }
}
