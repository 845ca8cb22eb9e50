package weft.engine.path;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import weft.event.MessageLog;
import weft.event.MessageLog.Entry;
import weft.workload.core.WorkloadEvidence;

/**
 * Walks back from the end of a run. At each device it follows what ended last, as that is what the
 * device waited for; and from a message it goes on at the sender.
 */
public final class PathWalk {
  /** A path that breaks off after fewer entries says little about the time before. */
  private static final int ENTRIES_THAT_SHOW_A_PATTERN = 16;

  /** No software waits longer than this before it passes a piece on. */
  private static final long LONGEST_RELAY_PS = 20_000_000;

  private final LoggedMessages logs;
  private final Culprits culprits;
  private final IntFunction<String> activityOf;
  private final long startPs;
  private final List<Leg> backwards = new ArrayList<>();
  private final List<Entry> skips = new ArrayList<>();
  private long nowPs;
  private String activity = "";
  private int followed;
  private boolean lostInStream;

  private PathWalk(
      LoggedMessages logs, Culprits culprits, IntFunction<String> activityOf, long startPs) {
    this.logs = logs;
    this.culprits = culprits;
    this.activityOf = activityOf;
    this.startPs = startPs;
  }

  /**
   * The path that ends at one of some devices, between two times and as far as the logs reach.
   *
   * @param activityOf what a message is for, by the highest bits of its tag; empty if that is
   *     unknown
   */
  public static CriticalPath between(
      long startPs,
      long endPs,
      LoggedMessages logs,
      IntPredicate devices,
      Culprits culprits,
      IntFunction<String> activityOf) {
    PathWalk walk = new PathWalk(logs, culprits, activityOf, startPs);
    Optional<Entry> next = logs.last(devices, endPs);
    walk.nowPs = next.map(Entry::toPs).orElse(startPs);
    while (next.isPresent() && walk.nowPs > startPs) {
      walk.followed++;
      next = walk.follow(next.get());
    }
    return CriticalPath.of(
        SkippedLegs.fill(Lists.reverse(walk.backwards), walk.skips),
        walk.followed >= ENTRIES_THAT_SHOW_A_PATTERN && !walk.lostInStream);
  }

  /** Goes back through an entry that ends now, and returns the one before it. */
  private Optional<Entry> follow(Entry entry) {
    if (entry.kind() == MessageLog.Kind.COMPUTED) {
      activity = "";
      spend(entry.device(), nowPs - entry.fromPs() - entry.workPs(), culprits.ofSlowCompute(entry));
      spend(entry.device(), nowPs - entry.fromPs(), Blame.on(Cause.COMPUTE));
      return before(entry.device());
    }
    if (entry.kind() == MessageLog.Kind.SKIPPED) {
      skips.add(entry);
      nowPs = entry.fromPs();
      return before(entry.device());
    }
    if (entry.kind() == MessageLog.Kind.SENT) {
      return upstream(entry);
    }
    Optional<Entry> sent =
        logs.backlogsOf(entry.peer(), entry.number()).stream()
            .filter(each -> each.toPs() <= entry.toPs())
            .reduce((earlier, later) -> later);
    if (sent.isEmpty()) {
      return sent;
    }
    activity = activityOf(sent.get());
    spend(
        entry.device(),
        Math.min(entry.latencyPs(), nowPs - sent.get().toPs()),
        Blame.on(Cause.LATENCY));
    spend(entry.device(), nowPs - sent.get().toPs(), culprits.ofFlight(sent.get(), entry));
    return upstream(sent.get());
  }

  /**
   * Goes back through a sender's backlog. A relay's began when a piece came in, in the midst of a
   * message from further upstream.
   */
  private Optional<Entry> upstream(Entry last) {
    Entry sent = last;
    while (nowPs > startPs) {
      int device = sent.device();
      activity = activityOf(sent);
      Optional<Entry> arrival = logs.arrivalOf(sent);
      logs.backlogsOf(device, sent.number()).stream()
          .filter(backlog -> backlog.fromPs() < nowPs && nowPs <= backlog.toPs())
          .findFirst()
          .ifPresent(
              backlog ->
                  spend(device, nowPs - backlog.fromPs(), culprits.ofBacklog(backlog, arrival)));
      if (!sent.has(MessageLog.RELAYED)) {
        return before(device);
      }
      Optional<Entry> feeder = logs.feederOf(sent);
      List<Entry> fed =
          feeder.map(each -> logs.backlogsOf(each.peer(), each.number())).orElse(List.of());
      if (fed.isEmpty()) {
        lostInStream = true;
        break;
      }
      if (feeder.get().toPs() <= nowPs) {
        spend(device, nowPs - feeder.get().toPs(), Blame.on(Cause.SOFTWARE));
        return feeder;
      }
      // The relay acts on a chunk's head, and its own tail cannot leave before that chunk's is in.
      spend(
          device,
          Math.min(sent.releasedPs() - feeder.get().fromPs(), LONGEST_RELAY_PS),
          Blame.on(Cause.SOFTWARE));
      spend(device, Math.max(1, feeder.get().latencyPs()), Blame.on(Cause.LATENCY));
      sent = fed.get(fed.size() - 1);
      spend(device, nowPs - sent.toPs(), culprits.ofFlight(sent, feeder.get()));
    }
    return Optional.empty();
  }

  /** What a device waited for until now. Between that and now only its software's timers ran. */
  private Optional<Entry> before(int device) {
    Optional<Entry> last = logs.last(device, nowPs);
    if (last.isPresent() || !logs.hasForgotten(device)) {
      long sincePs = last.map(Entry::toPs).orElse(startPs);
      if (last.isPresent() && last.get().kind() != MessageLog.Kind.COMPUTED) {
        activity = activityOf(last.get());
      }
      spend(device, nowPs - sincePs, culprits.ofSilence(device, sincePs, nowPs));
    }
    return last;
  }

  private String activityOf(Entry message) {
    return culprits.isStorage(message.peer()) || culprits.isStorage(message.device())
        ? WorkloadEvidence.CHECKPOINT
        : activityOf.apply(message.activity());
  }

  private void spend(int device, long ps, Map<Blame, Double> weights) {
    double leftWeight = weights.values().stream().mapToDouble(Double::doubleValue).sum();
    long leftPs = Math.min(ps, nowPs - startPs);
    int left = weights.size();
    for (Map.Entry<Blame, Double> part : weights.entrySet()) {
      long ownPs =
          --left == 0
              ? leftPs
              : Math.min(leftPs, Math.round(leftPs * part.getValue() / leftWeight));
      spend(device, ownPs, part.getKey());
      leftPs -= ownPs;
      leftWeight -= part.getValue();
    }
  }

  private void spend(int device, long ps, Blame blame) {
    long fromPs = Math.max(startPs, nowPs - ps);
    if (fromPs < nowPs) {
      backwards.add(new Leg(device, fromPs, nowPs, blame.during(activity)));
      nowPs = fromPs;
    }
  }
}
