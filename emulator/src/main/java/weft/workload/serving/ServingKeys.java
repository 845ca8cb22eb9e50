package weft.workload.serving;

import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.time;

import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.units.Time;

/** The keys of {@code workload.type = serving}. */
final class ServingKeys {
  static final Schema SCHEMA = new Schema();

  static final Key<Integer> TP = SCHEMA.key("workload.tp", integer(1, 1 << 24));
  static final Key<Integer> EP = SCHEMA.key("workload.ep", integer(1, 1 << 24));
  static final PoolKeys PREFILL = PoolKeys.of("workload.prefill.");
  static final PoolKeys DECODE = PoolKeys.of("workload.decode.");
  static final Key<String> FILE = SCHEMA.key("workload.requests.file", Values.text("a file"));
  static final Key<RequestTraces.Format> FORMAT =
      SCHEMA.key("workload.requests.format", Values.choice(RequestTraces.Format.class));
  static final Key<Integer> COUNT = SCHEMA.key("workload.requests.count", integer(1, Request.MOST));
  static final Key<Double> RATE = SCHEMA.key("workload.requests.rate", number(1e-3, 1e9));
  static final Key<Integer> PROMPT =
      SCHEMA.key("workload.requests.prompt", integer(1, Request.MOST_TOKENS));
  static final Key<Integer> OUTPUT =
      SCHEMA.key("workload.requests.output", integer(1, Request.MOST_TOKENS));
  static final Key<Double> SPREAD = SCHEMA.key("workload.requests.spread", number(0, 2));
  static final Key<Time> TIMEOUT = SCHEMA.key("workload.requests.timeout", time("1ms", "1d"));
  static final Key<Integer> MAX_BATCH = SCHEMA.key("workload.max-batch", integer(1, 1 << 16));
  static final Key<Integer> PREFILL_CHUNK =
      SCHEMA.key("workload.prefill-chunk", integer(1, 1 << 18));
  static final Key<Double> MEMORY_SHARE = SCHEMA.key("workload.memory-share", number(0.01, 1));
  static final Key<Time> LOAD_TIME = SCHEMA.key("workload.load-time", time("1s", "1d"));
  static final Key<Time> TTFT_SLO = SCHEMA.key("workload.slo.ttft", time("1us", "1d"));
  static final Key<Time> TOKEN_SLO = SCHEMA.key("workload.slo.token", time("1us", "1d"));
  static final Key<Time> LAUNCH = SCHEMA.key("workload.software.layer-launch", time("0", "1s"));
  static final Key<Time> ITERATION = SCHEMA.key("workload.software.iteration", time("0", "1min"));
  static final Key<Time> SEQUENCE = SCHEMA.key("workload.software.sequence", time("0", "1s"));
  static final Key<Time> PROMPT_TOKEN =
      SCHEMA.key("workload.software.prompt-token", time("0", "1s"));
  static final Key<Boolean> FUSED = SCHEMA.key("workload.software.fused", Values.onOrOff());

  /** The keys of one pool. */
  record PoolKeys(Key<Integer> gpus, Key<Integer> tp, Key<Integer> ep) {
    static PoolKeys of(String block) {
      return new PoolKeys(
          SCHEMA.key(block + "gpus", integer(1, Signal.MOST_RANKS)),
          SCHEMA.key(block + "tp", integer(1, 4096)),
          SCHEMA.key(block + "ep", integer(1, 4096)));
    }
  }

  private ServingKeys() {}
}
