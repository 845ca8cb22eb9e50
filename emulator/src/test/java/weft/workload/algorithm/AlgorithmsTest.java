package weft.workload.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.ScenarioSource;
import weft.topology.ClosShape;
import weft.topology.DomainWirings;
import weft.topology.FabricLayout;
import weft.topology.Lattice;
import weft.topology.RailClos;
import weft.topology.ScaleUpDomain;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Sparsity;

class AlgorithmsTest {
  /** Links so slow that the hierarchical algorithm cuts even a few bytes into segments. */
  private static final CollectiveRequest.Costs COSTS =
      new CollectiveRequest.Costs() {
        @Override
        public double latencyPs(int src, int dst) {
          return 1;
        }

        @Override
        public double nvlinkPsPerByte() {
          return 1;
        }

        @Override
        public double nicPsPerByte() {
          return 8;
        }

        @Override
        public double contentionFactor(int distance) {
          return 1;
        }
      };

  @Property(tries = 12, seed = "1")
  void everyAlgorithmGivesEveryRankItsContributionsOnce(
      @ForAll @IntRange(min = 1, max = 331) int bytes,
      @ForAll @IntRange(min = 1, max = 8) int width,
      @ForAll @IntRange(min = 1, max = 3) int channels,
      @ForAll long seed) {
    for (int ranks : List.of(1, 2, 3, 7, 24, 100)) {
      checkAll(bytes, ranks, width, channels, seed);
    }
  }

  @Property(tries = 60, seed = "2")
  void soItDoesAtAnyCountOfRanks(
      @ForAll @IntRange(min = 1, max = 70) int ranks,
      @ForAll @IntRange(min = 1, max = 9) int width,
      @ForAll long seed) {
    checkAll(101, ranks, width, 2, seed);
    checkAll(101, (ranks + width - 1) / width * width, width, 2, seed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "preset = tpu-v4, shape = 4x4x4",
        "preset = tpu-v4, gpus = 1",
        "preset = scaleup-d, shape = 2x2x4, twisted = true",
        "preset = scaleup-d, shape = 4x2x4, twisted = true",
        "preset = scaleup-d, shape = 3x6, twisted = true",
        "preset = scaleup-d, topology = mesh, shape = 3x1x5",
        "preset = scaleup-d, topology = dragonfly, gpus = 20",
        "preset = dgx1-v100, gpus = 21",
        "preset = dgx1-p100, gpus = 6",
        "preset = scaleup-b, gpus = 12"
      })
  void soItDoesWhereGpusAreWiredToEachOther(String cluster) {
    checkAll(op -> requestOn(cluster, op), 1);
  }

  @ParameterizedTest
  @CsvSource({"dgx1-p100, 4", "dgx1-v100, 6"})
  void theRingsOfADgx1UseEachDirectionOfEachLinkOnce(String preset, int rings) {
    CollectiveRequest request = requestOn("preset = " + preset, Operation.ALL_REDUCE);
    assertThat(request.features().rings()).hasSize(rings);
    for (int gpu = 0; gpu < 8; gpu++) {
      int from = gpu;
      assertThat(
              request.features().rings().stream()
                  .map(loop -> loop.get((loop.indexOf(from) + 1) % 8)))
          .containsExactlyInAnyOrderElementsOf(
              request
                  .topology()
                  .links(gpu)
                  .filter(link -> link.peer() < 8)
                  .flatMap(link -> Collections.nCopies(link.width(), link.peer()).stream())
                  .toList());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 13, 32})
  void ringsCrossBetweenNodesOnOneRailAndUseEveryNicOnce(int nodes) {
    CollectiveRequest request = request(Operation.ALL_REDUCE, 1, 8 * nodes, 8, 8, 0);
    List<Integer> exits = new ArrayList<>();
    for (int channel = 0; channel < 8; channel++) {
      RingOrder ring = RingOrder.all(request).get(channel);
      for (int rank = 0; rank < request.ranks(); rank++) {
        if (ring.after(rank, 1) / 8 != rank / 8) {
          assertThat(ring.after(rank, 1) % 8).isEqualTo(rank % 8);
          exits.add(rank);
        }
      }
    }
    assertThat(exits).hasSize(request.ranks()).doesNotHaveDuplicates();
  }

  @Property(tries = 100, seed = "3")
  void noNodeHasChildrenInBothTrees(@ForAll @IntRange(min = 1, max = 500) int count) {
    BinaryTrees trees = new BinaryTrees(count, true);
    assertThat(IntStream.rangeClosed(1, count))
        .allMatch(node -> trees.children(0, node).isEmpty() || trees.children(1, node).isEmpty());
  }

  @Property(tries = 100, seed = "3")
  void ncclsTreesHaveDifferentRootsAndShareTheLoad(
      @ForAll @IntRange(min = 1, max = 500) int count) {
    BinaryTrees trees = new BinaryTrees(count, false);
    assertThat(IntStream.rangeClosed(0, count))
        .noneMatch(
            node ->
                trees.parent(0, node) == BinaryTrees.NONE
                    && trees.parent(1, node) == BinaryTrees.NONE)
        .allMatch(node -> trees.children(0, node).size() < 2 || trees.children(1, node).size() < 2);
  }

  /** The seed decides whether there are NVLS and PXN. */
  private static CollectiveRequest request(
      Operation op, int bytes, int ranks, int width, int channels, long seed) {
    Topology topology =
        new RailClos(
            ClosShape.fit(ranks, width, width, Optional.of(3), Optional.empty(), 1),
            FabricLayout.single(ranks),
            DomainWirings.switched(width, width > 1 ? List.of(2, 1, 3) : List.of()));
    return new CollectiveRequest(
        op,
        bytes,
        ranks,
        width,
        channels,
        COSTS,
        topology,
        new CollectiveRequest.Features(
            (seed & 8) == 0,
            width > 1 && (seed & 1) == 0,
            (seed & 2) == 0,
            (seed & 4) != 0,
            true,
            Sparsity.DENSE,
            true,
            true,
            Optional.empty(),
            List.of()));
  }

  private static void checkAll(int bytes, int ranks, int width, int channels, long seed) {
    checkAll(op -> request(op, bytes, ranks, width, channels, seed), seed);
  }

  /** As a scenario on this cluster asks for it. */
  private static CollectiveRequest requestOn(String cluster, Operation op) {
    Topology topology =
        ScenarioReader.read(
                new ScenarioSource(
                    "test",
                    "cluster {"
                        + cluster
                        + "}, workload { type = collective, op = reduce, size = 8 }",
                    List.of()),
                List.of())
            .cluster()
            .topology();
    ScaleUpDomain domain = topology.domainOf(0);
    return new CollectiveRequest(
        op,
        211,
        topology.gpus(),
        topology.gpusPerNode(),
        8,
        COSTS,
        topology,
        new CollectiveRequest.Features(
            false,
            false,
            false,
            false,
            true,
            Sparsity.DENSE,
            true,
            true,
            domain.lattice().filter(Lattice::isWhole),
            RingFinder.of(
                domain, Math.min(topology.gpus(), domain.graph().gpus()), topology.isDirect())));
  }

  private static void checkAll(Function<Operation, CollectiveRequest> requests, long seed) {
    for (Operation op : Operation.values()) {
      CollectiveRequest request = requests.apply(op);
      int ranks = request.ranks();
      for (AlgorithmName algorithm : Algorithms.supporting(op)) {
        if (Algorithms.obstacle(algorithm, request).isPresent()) {
          continue;
        }
        Schedule schedule = Algorithms.schedule(algorithm, request);
        SymbolicRun run = new SymbolicRun(schedule, ranks);
        for (int rank = 0; rank < ranks; rank++) {
          for (Span span : inputs(request, schedule, rank)) {
            run.fill(rank, span);
          }
        }
        run.play(seed);
        for (int rank = 0; rank < ranks; rank++) {
          for (Map.Entry<Span, BitSet> output : outputs(request, schedule, rank)) {
            assertThat(run.read(rank, output.getKey()).stream().allMatch(output.getValue()::equals))
                .as("%s, %s, rank %d", algorithm, request, rank)
                .isTrue();
          }
        }
        if (op == Operation.REDUCE_SCATTER || op == Operation.ALL_GATHER) {
          checkShares(request, schedule);
        }
      }
    }
  }

  private static void checkShares(CollectiveRequest request, Schedule schedule) {
    List<Long> owned = new ArrayList<>();
    for (int rank = 0; rank < request.ranks(); rank++) {
      int before = owned.size();
      schedule
          .share(rank)
          .forEach(span -> LongStream.range(span.offset(), span.end()).forEach(owned::add));
      assertThat((double) owned.size() - before)
          .isCloseTo(
              (double) request.bytes() / request.ranks(), within((double) schedule.channels()));
    }
    assertThat(owned).hasSize((int) request.bytes()).doesNotHaveDuplicates();
  }

  private static List<Span> inputs(CollectiveRequest request, Schedule schedule, int rank) {
    return switch (request.op()) {
      case ALL_REDUCE, REDUCE_SCATTER, REDUCE -> List.of(request.buffer());
      case ALL_GATHER -> schedule.share(rank);
      case BROADCAST -> rank == 0 ? List.of(request.buffer()) : List.of();
      case ALL_TO_ALL, SEND_RECV -> List.of(inputOf(request, rank));
    };
  }

  private static List<Map.Entry<Span, BitSet>> outputs(
      CollectiveRequest request, Schedule schedule, int rank) {
    int ranks = request.ranks();
    BitSet all = between(0, ranks);
    int previous = (rank + ranks - 1) % ranks;
    Stream<Integer> sources = IntStream.range(0, ranks).boxed();
    return switch (request.op()) {
      case ALL_REDUCE -> List.of(Map.entry(request.buffer(), all));
      case REDUCE -> rank == 0 ? List.of(Map.entry(request.buffer(), all)) : List.of();
      case BROADCAST -> List.of(Map.entry(request.buffer(), between(0, 1)));
      case REDUCE_SCATTER ->
          schedule.share(rank).stream().map(span -> Map.entry(span, all)).toList();
      case ALL_GATHER ->
          sources
              .flatMap(
                  src ->
                      schedule.share(src).stream()
                          .map(span -> Map.entry(span, between(src, src + 1))))
              .toList();
      case ALL_TO_ALL ->
          sources
              .map(src -> Map.entry(inputOf(request, src).part(rank, ranks), between(src, src + 1)))
              .toList();
      case SEND_RECV ->
          List.of(Map.entry(inputOf(request, previous), between(previous, previous + 1)));
    };
  }

  private static Span inputOf(CollectiveRequest request, int rank) {
    return new Span(rank * request.bytes(), request.bytes());
  }

  private static BitSet between(int from, int to) {
    BitSet ranks = new BitSet();
    ranks.set(from, to);
    return ranks;
  }
}
