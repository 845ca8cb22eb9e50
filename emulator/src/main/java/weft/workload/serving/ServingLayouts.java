package weft.workload.serving;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import weft.input.BadInputException;
import weft.scenario.read.WorkloadInput;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Key;
import weft.settings.Settings;
import weft.units.Time;
import weft.workload.core.WorkloadKind;

/**
 * Lists the pools and layouts that a serving job's scenario leaves open, each with a rough time for
 * its mean request under its load.
 */
final class ServingLayouts {
  private static final int LARGEST_REPLICA = 320;
  private static final int MOST_STAGES = 4;

  /** Of each pool's layouts, so many are paired with the other's. */
  private static final int PAIRED = 6;

  private static final double EXCHANGE_PS = 15e6;
  private static final int ROUNDS = 30;

  private final WorkloadInput input;
  private final Settings settings;
  private final ModelCosts costs;
  private final ServingSpec.Limits limits;
  private final List<Request> requests;
  private final Request longest;
  private final double prompt;
  private final double output;

  /** So many replicas of one layout. */
  private record Pool(Replica replica, ModelCosts.Iterations times, int count) {
    int tensorGroups() {
      return count * replica.tensorGroups();
    }
  }

  ServingLayouts(WorkloadInput input) {
    this.input = input;
    settings = input.settings();
    ServingReader reader = new ServingReader(input);
    costs = reader.costs();
    limits = reader.limits();
    requests = new RequestsReader(input).read();
    longest = Collections.max(requests, Comparator.comparingLong(Request::allTokens));
    prompt = requests.stream().mapToInt(Request::promptTokens).average().orElseThrow();
    output = requests.stream().mapToInt(Request::outputTokens).average().orElseThrow();
  }

  List<WorkloadKind.Layout> all() {
    List<WorkloadKind.Layout> found = new ArrayList<>();
    if (!PoolReader.hasPools(settings)) {
      for (Pool pool : pools(Replica.Role.BOTH, input.gpus(), ServingKeys.WHOLE)) {
        found.add(new WorkloadKind.Layout(setOf(pool, ServingKeys.WHOLE), requestS(pool, pool), 0));
      }
    }
    for (int gpus : prefillSizes()) {
      int decodeGpus = settings.given(ServingKeys.DECODE.gpus()).orElse(input.gpus() - gpus);
      List<Pool> decoders = pools(Replica.Role.DECODE, decodeGpus, ServingKeys.DECODE);
      List<Pool> readers =
          pools(Replica.Role.PREFILL, gpus, ServingKeys.PREFILL).stream()
              .sorted(Comparator.comparingDouble(pool -> promptPs(pool) / pool.tensorGroups()))
              .limit(PAIRED)
              .toList();
      for (Pool reading : readers) {
        for (Pool decoding : decoders) {
          Map<String, Object> set =
              new LinkedHashMap<>(Map.of(ServingKeys.PREFILL.gpus().path(), gpus));
          set.putAll(setOf(reading, ServingKeys.PREFILL));
          set.putAll(setOf(decoding, ServingKeys.DECODE));
          found.add(new WorkloadKind.Layout(set, requestS(reading, decoding), 0));
        }
      }
    }
    return found;
  }

  /** In sixteenths of the job, or in whole nodes. */
  private List<Integer> prefillSizes() {
    int step = Integer.highestOneBit(Math.max(1, input.gpus() / 16));
    return settings
        .given(ServingKeys.PREFILL.gpus())
        .or(() -> settings.given(ServingKeys.DECODE.gpus()).map(gpus -> input.gpus() - gpus))
        .map(List::of)
        .orElse(
            IntStream.iterate(step, gpus -> gpus < input.gpus(), gpus -> gpus + step)
                .boxed()
                .toList());
  }

  /** Those that leave no GPU idle, unless the scenario has chosen so. */
  private List<Pool> pools(Replica.Role role, int gpus, ServingKeys.PoolKeys keys) {
    List<Pool> pools = new ArrayList<>();
    for (int tp : valuesOf(keys, ServingKeys.PoolKeys::tp, gpus, 2 * Byte.SIZE)) {
      for (int ep :
          valuesOf(
              keys,
              ServingKeys.PoolKeys::ep,
              gpus,
              costs.expertLayers() > 0 ? LARGEST_REPLICA : 1)) {
        for (int pp :
            valuesOf(keys, ServingKeys.PoolKeys::pp, gpus / Math.max(tp, ep), MOST_STAGES)) {
          if (costs.model().heads() % tp == 0
              && (ep == 1 || ep % tp == 0)
              && (long) Math.max(tp, ep) * pp <= gpus) {
            fitting(role, tp, ep, pp)
                .ifPresent(
                    replica ->
                        pools.add(new Pool(replica, costs.on(replica), gpus / replica.ranks())));
          }
        }
      }
    }
    return pools;
  }

  private Optional<Replica> fitting(Replica.Role role, int tp, int ep, int pp) {
    try {
      return new PoolReader(input, costs)
          .replica(role, tp, ep, pp)
          .filter(replica -> replica.holds(longest));
    } catch (BadInputException e) {
      // The scenario's redundant experts or its skew do not suit this ep.
      return Optional.empty();
    }
  }

  private List<Integer> valuesOf(
      ServingKeys.PoolKeys keys,
      Function<ServingKeys.PoolKeys, Key<Integer>> which,
      int gpus,
      int most) {
    return settings
        .given(PoolReader.keyOf(settings, keys, which))
        .map(List::of)
        .orElse(
            IntStream.rangeClosed(1, Math.min(gpus, most))
                .filter(each -> gpus % each == 0)
                .boxed()
                .toList());
  }

  private Map<String, Object> setOf(Pool pool, ServingKeys.PoolKeys keys) {
    Map<String, Object> set = new LinkedHashMap<>(Map.of(keys.tp().path(), pool.replica.tp()));
    if (costs.expertLayers() > 0) {
      set.put(keys.ep().path(), pool.replica.shape().ep());
    }
    set.put(keys.pp().path(), pool.replica.shape().pp());
    return set;
  }

  /** By Little's law, the requests under way are those that come in the time that one takes. */
  private double requestS(Pool reading, Pool decoding) {
    long lastPs = requests.get(requests.size() - 1).atPs();
    double open =
        Math.min(requests.size(), limits.clients().orElse(lastPs == 0 ? requests.size() : 1));
    for (int round = 0; round < ROUNDS && limits.clients().isEmpty() && lastPs > 0; round++) {
      open =
          Math.min(requests.size(), requestPs(reading, decoding, open) * requests.size() / lastPs);
    }
    return Time.seconds(requestPs(reading, decoding, open));
  }

  private double requestPs(Pool reading, Pool decoding, double open) {
    Replica replica = decoding.replica;
    double room =
        Math.min(
            limits.batch(),
            replica.cacheBytes()
                / Math.max(1.0, (double) replica.cache().bytesOf((long) (prompt + output))));
    double each = Math.max(1, open / decoding.tensorGroups());
    int batch = (int) Math.max(1, Math.min(each, room));
    double decodePs =
        output
            / costs.drafts().tokensEach()
            * Math.max(1, each / batch)
            * iterationPs(
                decoding,
                new ModelCosts.Work(
                    0,
                    batch * (1 + costs.drafts().tokens()),
                    batch,
                    0,
                    batch * replica.cache().bytesOf((long) (prompt + output / 2))));
    double promptsPs = Math.max(1, open / reading.tensorGroups()) * promptPs(reading);
    return reading.equals(decoding)
        ? decodePs + promptsPs
        : Math.max(decodePs + promptPs(reading), promptsPs);
  }

  /** For one tensor group, in full chunks. */
  private double promptPs(Pool pool) {
    double prompts = limits.chunkTokens() / prompt;
    return iterationPs(
            pool,
            new ModelCosts.Work(
                limits.chunkTokens(),
                0,
                (int) Math.ceil(prompts),
                prompts * costs.attentionFlops((int) prompt),
                0))
        / prompts;
  }

  private double iterationPs(Pool pool, ModelCosts.Work work) {
    Replica.Shape shape = pool.replica.shape();
    List<ModelCosts.Work> tensorGroups = Collections.nCopies(pool.replica.tensorGroups(), work);
    double stateBytes = (double) work.tokens() * costs.model().hidden() * ModelCosts.VALUE_BYTES;
    double sumsPs =
        shape.tp() == 1
            ? 0
            : 2
                * costs.model().layers()
                * exchangePs(
                    2 * stateBytes * (shape.tp() - 1) / shape.tp(), shape.tp(), shape.tp());
    double visitsPs =
        shape.stageTensorGroups() == 1
            ? 0
            : 2
                * costs.expertLayers()
                * exchangePs(
                    stateBytes * costs.model().experts().topK() / shape.tp(),
                    shape.stageRanks(),
                    1);
    return pool.times.gpuPs(tensorGroups)
        + pool.times.hostPs(tensorGroups)
        + sumsPs
        + visitsPs
        + (shape.pp() - 1) * exchangePs(stateBytes, shape.ranks(), 1);
  }

  private double exchangePs(double bytes, int ranks, int nics) {
    ClusterSpec cluster = input.cluster();
    int node = cluster.topology().gpusPerNode();
    return ranks <= node
        ? EXCHANGE_PS + bytes * cluster.nvlinkPsPerByte()
        : 3 * EXCHANGE_PS + bytes * cluster.linkSpeed().psPerByte() / Math.min(nics, node);
  }
}
