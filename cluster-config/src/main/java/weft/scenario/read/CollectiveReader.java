package weft.scenario.read;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import weft.scenario.keys.Keys;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.Extensions;
import weft.scenario.spec.NcclSpec;
import weft.scenario.spec.Protocol;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Settings;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.units.Bytes;
import weft.units.Time;

/** Reads a collective, with the {@code nccl} block and NCCL's own variables. */
final class CollectiveReader {
  /** Assumed: a programmable switch sums 256 values of a packet at most. */
  private static final int SWITCHML_PACKET_BYTES = 1024;

  private CollectiveReader() {}

  static WorkloadSpec.Collective read(Settings settings, Topology topology) {
    Operation op = settings.get(Keys.OP);
    Optional<AlgorithmName> algorithm = settings.get(Keys.ALGORITHM);
    if (algorithm.isEmpty() && settings.isGiven(Keys.DENSITY)) {
      algorithm = Optional.of(AlgorithmName.SPARSE);
    }
    Optional<NcclSpec> nccl = ncclOn(settings, topology, op);
    AlgorithmName named = algorithm.orElse(null);
    boolean inFabric =
        named == AlgorithmName.SHARP
            || named == AlgorithmName.SWITCHML
            || (named == null
                && nccl.filter(spec -> spec.rules().algorithms().contains(AlgorithmName.SHARP))
                    .isPresent());
    return new WorkloadSpec.Collective(
        op,
        settings.get(Keys.SIZE),
        algorithm,
        algorithm
            .filter(AlgorithmName.EXTENSION::equals)
            .map(unused -> Extensions.nameAt(settings, Keys.ALGORITHM)),
        settings.get(Keys.CHANNELS),
        settings.get(Keys.REPEAT),
        settings.get(Keys.COMPUTE),
        nccl,
        inFabric
            ? Optional.of(aggregation(settings, named == AlgorithmName.SWITCHML))
            : Optional.empty(),
        named == AlgorithmName.SPARSE
            ? new WorkloadSpec.Sparsity(settings.get(Keys.DENSITY), settings.get(Keys.OVERLAP))
            : WorkloadSpec.Sparsity.DENSE,
        settings.placeOf(Keys.ALGORITHM, Keys.NCCL_ALGO, Keys.NCCL_PROTO, Keys.PROTOCOL));
  }

  /** For a trace, whose groups are not those that the fabric's switches sum for. */
  static WorkloadSpec.Collective template(Settings settings, Topology topology) {
    Optional<NcclSpec> nccl = ncclOn(settings, topology, Operation.ALL_REDUCE);
    if (nccl.isPresent() && settings.get(Keys.NCCL_COLLNET_ENABLE) > 0) {
      throw settings.refuse(
          Keys.NCCL_COLLNET_ENABLE, "traces and training do not use SHARP; set it to 0");
    }
    return new WorkloadSpec.Collective(
        Operation.ALL_REDUCE,
        new Bytes(1),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.of(1L),
        new Time(0),
        nccl,
        Optional.empty(),
        WorkloadSpec.Sparsity.DENSE,
        settings.placeOf(Keys.NCCL_ALGO, Keys.NCCL_PROTO));
  }

  private static WorkloadSpec.Aggregation aggregation(Settings settings, boolean switchMl) {
    if (switchMl) {
      settings.addDefault(Keys.SLOTS, "1024");
      settings.addDefault(Keys.SLOT_SIZE, Integer.toString(SWITCHML_PACKET_BYTES));
    }
    Bytes slotSize = settings.get(Keys.SLOT_SIZE);
    return new WorkloadSpec.Aggregation(
        settings.get(Keys.SLOTS),
        slotSize,
        (int) Math.min(slotSize.count(), settings.get(Keys.MTU).count()),
        settings.get(Keys.AGGREGATION_LATENCY));
  }

  private static Optional<NcclSpec> ncclOn(Settings settings, Topology topology, Operation op) {
    return topology.isDirect()
        ? Optional.empty()
        : settings.get(Keys.GENERATION).map(generation -> nccl(settings, generation, op));
  }

  private static NcclSpec nccl(Settings settings, NcclSpec.Generation generation, Operation op) {
    Map<Protocol, NcclSpec.Cost> costs = new EnumMap<>(Protocol.class);
    Keys.STEP_LATENCY.forEach(
        (protocol, latency) ->
            costs.put(
                protocol,
                new NcclSpec.Cost(
                    settings.get(latency),
                    settings.get(Objects.requireNonNull(Keys.CHANNEL_SPEED.get(protocol))))));
    boolean nvlsEnabled = settings.get(Keys.NCCL_NVLS_ENABLE) > 0;
    return new NcclSpec(
        generation,
        settings.get(Keys.NCCL_CHANNELS),
        costs,
        settings.get(Keys.SIMPLE_SETUP),
        settings
            .get(Keys.NVLS_SPEED)
            .map(speed -> new NcclSpec.Nvls(speed, settings.get(Keys.NVLS_CHANNELS)))
            .filter(nvls -> nvlsEnabled),
        new NcclSpec.P2p(
            settings.get(Keys.P2P_LATENCY),
            settings.get(Keys.P2P_PEER_SETUP),
            settings.get(Keys.P2P_EFFICIENCY)),
        settings.get(Keys.PROXY_LATENCY),
        settings.get(Keys.PROXY_LL_SPEED),
        settings.get(Keys.NIC_EFFICIENCY),
        rules(settings, generation, op));
  }

  private static NcclSpec.Rules rules(
      Settings settings, NcclSpec.Generation generation, Operation op) {
    boolean listed = settings.isGiven(Keys.NCCL_ALGO) && settings.get(Keys.ALGORITHM).isEmpty();
    Set<AlgorithmName> algorithms =
        EnumSet.of(
            AlgorithmName.RING,
            AlgorithmName.TREE,
            AlgorithmName.NVLS,
            AlgorithmName.NVLS_TREE,
            AlgorithmName.SHARP);
    if (listed) {
      algorithms.retainAll(settings.get(Keys.NCCL_ALGO).of(op));
    }
    if (settings.get(Keys.NCCL_COLLNET_ENABLE) == 0) {
      algorithms.remove(AlgorithmName.SHARP);
    } else if (algorithms.contains(AlgorithmName.NVLS)) {
      // Across nodes, what NCCL calls NVLS goes through SHARP.
      algorithms.add(AlgorithmName.SHARP);
    }
    Set<Protocol> protocols =
        settings
            .get(Keys.PROTOCOL)
            .map(Set::of)
            .orElseGet(
                () ->
                    settings.isGiven(Keys.NCCL_PROTO)
                        ? settings.get(Keys.NCCL_PROTO).of(op)
                        : generation == NcclSpec.Generation.PASCAL
                            ? EnumSet.of(Protocol.LL, Protocol.SIMPLE)
                            : EnumSet.allOf(Protocol.class));
    return new NcclSpec.Rules(algorithms, protocols, settings.get(Keys.NCCL_PXN_DISABLE) == 0);
  }
}
