package weft.workload.collective;

import static weft.settings.Values.choice;
import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.orWord;
import static weft.settings.Values.time;
import static weft.settings.Values.whole;

import java.util.Optional;
import weft.scenario.keys.WorkloadKeys;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.Extensions;
import weft.scenario.spec.Protocol;
import weft.settings.Key;
import weft.settings.Schema;
import weft.traffic.Operation;
import weft.units.Bytes;
import weft.units.Time;

/** The keys of {@code workload.type = collective}. */
final class CollectiveKeys {
  static final Schema SCHEMA = new Schema();
  private static final String AUTO = "auto";

  static final Key<Operation> OP = SCHEMA.key("workload.op", choice(Operation.class));
  static final Key<Bytes> SIZE = SCHEMA.include(WorkloadKeys.SIZE);
  static final Key<Optional<AlgorithmName>> ALGORITHM =
      SCHEMA.key(
          "workload.algorithm",
          orWord(AUTO, Extensions.orConstant(Extensions.Kind.COLLECTIVE, AlgorithmName.EXTENSION)));
  static final Key<Optional<Protocol>> PROTOCOL =
      SCHEMA.key("workload.protocol", orWord(AUTO, choice(Protocol.class)));
  static final Key<Double> DENSITY = SCHEMA.key("workload.density", number(1e-6, 1));
  static final Key<Double> OVERLAP = SCHEMA.key("workload.overlap", number(0, 1));
  static final Key<Optional<Integer>> CHANNELS =
      SCHEMA.key("workload.channels", orWord(AUTO, integer(1, 64)));
  static final Key<Optional<Long>> REPEAT =
      SCHEMA.key("workload.repeat", orWord("forever", whole(1, 1_000_000_000)));
  static final Key<Time> COMPUTE = SCHEMA.key("workload.compute", time("0", "1h"));
  static final Key<String> THEN = SCHEMA.include(WorkloadKeys.THEN);

  private CollectiveKeys() {}
}
