package weft.scenario.keys;

import static weft.settings.Values.choice;
import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.onOrOff;
import static weft.settings.Values.orWord;
import static weft.settings.Values.time;
import static weft.settings.Values.whole;

import java.util.List;
import java.util.Optional;
import weft.scenario.spec.RecoverySpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.units.Time;

/** The seed, the list of faults, and the keys of the {@code recovery} and {@code engine} blocks. */
public final class RunKeys {
  public static final Schema SCHEMA = new Schema();
  private static final String AUTO = "auto";

  public static final Key<Long> SEED = SCHEMA.key("seed", whole(Long.MIN_VALUE, Long.MAX_VALUE));
  public static final Key<String> FAULTS = SCHEMA.key("faults", Values.text("a list of blocks"));
  public static final Key<List<Integer>> WITHOUT_FAULTS =
      SCHEMA.key("without-faults", Values.listOf(integer(0, 9_999_999), 1_000_000));
  public static final Key<Time> DETECTION = SCHEMA.key("recovery.detection", time("0", "1min"));
  public static final Key<Time> CONVERGENCE = SCHEMA.key("recovery.convergence", time("0", "1h"));
  public static final Key<RecoverySpec.LocalRepair> LOCAL_REPAIR =
      SCHEMA.key("recovery.local-repair", choice(RecoverySpec.LocalRepair.class));
  public static final Key<Optional<RecoverySpec.Retransmission>> RETRANSMISSION =
      SCHEMA.key(
          "recovery.retransmission", orWord(AUTO, choice(RecoverySpec.Retransmission.class)));
  public static final Key<Time> TIMEOUT = SCHEMA.key("recovery.timeout", time("1us", "1h"));
  public static final Key<Integer> RETRIES = SCHEMA.key("recovery.retries", integer(0, 1000));
  public static final Key<Boolean> NIC_BYPASS = SCHEMA.key("recovery.nic-bypass", onOrOff());
  public static final Key<RecoverySpec.Policy> POLICY =
      SCHEMA.key("recovery.policy", choice(RecoverySpec.Policy.class));
  public static final Key<Optional<Integer>> SPARES =
      SCHEMA.key("recovery.spares", orWord(AUTO, integer(0, ClusterKeys.MOST_GPUS)));
  public static final Key<Time> WATCHDOG = SCHEMA.key("recovery.watchdog", time("1ms", "6h"));
  public static final Key<Time> RESTART = SCHEMA.key("recovery.restart", time("0", "30d"));

  public static final Key<Optional<Time>> REGROUP =
      SCHEMA.key("recovery.regroup", orWord(AUTO, time("0", "1h")));
  public static final Key<Optional<Integer>> MAX_RESTARTS =
      SCHEMA.key("recovery.max-restarts", orWord("unlimited", integer(0, 1_000_000)));
  public static final Key<Optional<Long>> WHOLE_HOPS =
      SCHEMA.key("engine.whole-hops", orWord(AUTO, whole(0, Long.MAX_VALUE)));
  public static final Key<Optional<Long>> ROUND_HOPS =
      SCHEMA.key("engine.round-hops", orWord(AUTO, whole(0, Long.MAX_VALUE)));
  public static final Key<Optional<Long>> EXCERPT_HOPS =
      SCHEMA.key("engine.excerpt-hops", orWord(AUTO, whole(0, Long.MAX_VALUE)));
  public static final Key<Long> STREAM_HOPS =
      SCHEMA.key("engine.stream-hops", whole(1, Long.MAX_VALUE));
  public static final Key<Optional<Integer>> FAULT_RUNS =
      SCHEMA.key("engine.fault-runs", orWord(AUTO, integer(0, 20_000)));
  public static final Key<Optional<Integer>> PATH_ENTRIES =
      SCHEMA.key("engine.path-entries", orWord(AUTO, integer(1, 1_000_000)));
  public static final Key<Boolean> STRIPE_TURNS = SCHEMA.key("engine.stripe-turns", onOrOff());
  public static final Key<Boolean> SHORTCUTS = SCHEMA.key("engine.shortcuts", onOrOff());
  public static final Key<Double> PACE = SCHEMA.key("engine.pace", number(0, 1e9));
  public static final Key<Optional<Time>> STOP_AT =
      SCHEMA.key("engine.stop-at", orWord("never", time("1ns", "100d")));

  private RunKeys() {}
}
