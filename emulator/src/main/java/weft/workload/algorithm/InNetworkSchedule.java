package weft.workload.algorithm;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.FirstRailSchedule;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * A stream through three stages: each GPU gets its node's sum of one part of the buffer, the parts
 * are summed along the rails, and each GPU hands its part to the others in its node. Switches take
 * part under their device numbers.
 */
final class InNetworkSchedule implements Schedule {
  /** A GPU's channels. It has one up and one down for each tree. */
  private static final int FEED = 0;

  private static final int SINK = 1;
  private static final int FIRST_UP = 2;

  /** An NVSwitch's channels. A fabric switch has one up and one down for each rail. */
  private static final int SUM = 0;

  private static final int MULTICAST = 1;

  private final CollectiveRequest request;
  private final Topology topology;
  private final int width;
  private final int trees;
  private final BinaryTrees gpuTrees;

  /** The tree of each rail; empty unless fabric switches reduce. */
  private final List<SwitchTree> switchTrees;

  /** Prefix sums of a GPU's links to the NVSwitches; only a 0 unless NVSwitches reduce. */
  private final int[] linksBefore;

  InNetworkSchedule(CollectiveRequest request, boolean inFabric) {
    this.request = request;
    this.topology = request.topology();
    this.width = request.width();
    this.trees = inFabric || request.nodes() == 1 ? 1 : 2;
    this.gpuTrees = new BinaryTrees(request.nodes() - 1, false);
    this.switchTrees =
        IntStream.range(0, inFabric && request.nodes() > 1 ? width : 0)
            .mapToObj(rail -> new SwitchTree(request, rail))
            .toList();
    this.linksBefore =
        new int[1 + (request.features().nvls() && width > 1 ? topology.scaleUpPorts(0) : 0)];
    for (int plane = 0; plane < planes(); plane++) {
      linksBefore[plane + 1] =
          linksBefore[plane] + topology.plugged(0, topology.nicPorts() + plane).width();
    }
  }

  @Override
  public int channels() {
    return FIRST_UP + 2 * trees;
  }

  @Override
  public int channelsOf(int rank) {
    return rank < topology.gpus()
        ? channels()
        : topology.kind(rank) == DeviceKind.NVSWITCH ? 2 : 2 * width;
  }

  @Override
  public int steps() {
    return 1;
  }

  @Override
  public int relayDepth() {
    return 4 + fabricDepth();
  }

  /** A switch sums at its line rate, so only the GPUs of a tree keep a piece waiting. */
  @Override
  public int fabricDepth() {
    return trees > 1 ? 2 * gpuTrees.depth() : 0;
  }

  @Override
  public long streamBytes() {
    return request.bytes() / width / trees;
  }

  @Override
  public int stripesOf(int rank) {
    return rank < topology.gpus() && request.features().stripeTurns() ? Math.max(1, planes()) : 1;
  }

  @Override
  public Optional<Schedule> onFirstRail() {
    return trees > 1 && planes() > 0
        ? FirstRailSchedule.of(this, request, 0, trees * width)
        : Optional.empty();
  }

  @Override
  public int returningChannel(int rank, int channel) {
    return rank < topology.gpus() && channel == FIRST_UP && !switchTrees.isEmpty()
        ? channel + 1
        : NO_CHANNEL;
  }

  @Override
  public int switchSharers() {
    Map<Integer, Long> uses =
        switchTrees.stream()
            .flatMap(tree -> tree.switches().stream())
            .collect(Collectors.groupingBy(Function.identity(), Collectors.counting()));
    return uses.values().stream().mapToInt(Long::intValue).max().orElse(1);
  }

  @Override
  public List<Span> share(int rank) {
    return List.of(request.buffer().part(rank % width, width));
  }

  @Override
  public void describe(int rank, int channel, int step, Step into) {
    if (rank >= topology.first(DeviceKind.LEAF)) {
      switchTrees
          .get(channel / 2)
          .describe(rank, channel, part(channel / 2, 0), FIRST_UP + 1, into);
    } else if (rank >= topology.gpus()) {
      inNvSwitch(rank, channel, into);
    } else if (channel == FEED && sums()) {
      feed(rank, into);
    } else if (channel == SINK && spreads()) {
      sink(rank, into);
    } else if (channel >= FIRST_UP && channel % 2 == 0) {
      up(rank, channel / 2 - 1, into);
    } else if (channel >= FIRST_UP && !isRoot(rank, channel / 2 - 1)) {
      down(rank, channel / 2 - 1, into);
    }
  }

  private void feed(int gpu, Step into) {
    for (int plane = 0; plane < planes(); plane++) {
      int nvSwitch = nvSwitch(gpu, plane);
      everyPart(plane, span -> into.send(nvSwitch, SUM, span));
    }
    for (int mate : directMates(gpu)) {
      into.send(mate, FIRST_UP, part(mate % width, 0));
    }
  }

  private void sink(int gpu, Step into) {
    for (int plane = 0; plane < planes(); plane++) {
      int nvSwitch = nvSwitch(gpu, plane);
      everyPart(plane, span -> into.receive(nvSwitch, span, Effect.COPY));
    }
    for (int mate : directMates(gpu)) {
      into.receive(mate, part(mate % width, 0), Effect.COPY);
    }
  }

  private void inNvSwitch(int nvSwitch, int channel, Step into) {
    int plane = topology.plugged(nvSwitch, 0).peerPort() - topology.nicPorts();
    int first = topology.plugged(nvSwitch, 0).peer();
    for (int rail = 0; rail < width; rail++) {
      int gpu = first + rail;
      if (channel == SUM && sums()) {
        everyPart(plane, span -> into.receive(gpu, span, Effect.REDUCE));
        for (int tree = 0; tree < trees; tree++) {
          into.send(gpu, FIRST_UP + 2 * tree, part(rail, tree, plane));
        }
      } else if (channel == MULTICAST && spreads()) {
        for (int tree = 0; tree < trees; tree++) {
          into.receive(gpu, part(rail, tree, plane), Effect.COPY);
        }
        everyPart(plane, span -> into.send(gpu, SINK, span));
      }
    }
  }

  private void up(int gpu, int tree, Step into) {
    int rail = gpu % width;
    Span span = part(rail, tree);
    for (int plane = 0; plane < planes() && sums(); plane++) {
      into.receive(nvSwitch(gpu, plane), part(rail, tree, plane), Effect.COPY);
    }
    directMates(gpu).forEach(mate -> into.receive(mate, span, Effect.REDUCE));
    children(gpu, tree).forEach(child -> into.receive(child, span, Effect.REDUCE));
    if (isRoot(gpu, tree)) {
      spread(gpu, tree, into);
    } else {
      into.send(parent(gpu, tree), switchTrees.isEmpty() ? Step.SAME_CHANNEL : 2 * rail, span);
    }
  }

  private void down(int gpu, int tree, Step into) {
    into.receive(parent(gpu, tree), part(gpu % width, tree), Effect.COPY);
    spread(gpu, tree, into);
  }

  /** Passes the finished sum down the tree, and round the node. */
  private void spread(int gpu, int tree, Step into) {
    int rail = gpu % width;
    children(gpu, tree)
        .forEach(child -> into.send(child, FIRST_UP + 2 * tree + 1, part(rail, tree)));
    for (int plane = 0; plane < planes() && spreads(); plane++) {
      into.send(nvSwitch(gpu, plane), MULTICAST, part(rail, tree, plane));
    }
    directMates(gpu).forEach(mate -> into.send(mate, SINK, part(rail, tree)));
  }

  private boolean isRoot(int gpu, int tree) {
    return switchTrees.isEmpty() && gpuTrees.parent(tree, gpu / width) == BinaryTrees.NONE;
  }

  private int parent(int gpu, int tree) {
    return switchTrees.isEmpty()
        ? gpuTrees.parent(tree, gpu / width) * width + gpu % width
        : topology.plugged(gpu, Topology.NIC_PORT).peer();
  }

  private List<Integer> children(int gpu, int tree) {
    return switchTrees.isEmpty()
        ? gpuTrees.children(tree, gpu / width).stream()
            .map(node -> node * width + gpu % width)
            .toList()
        : List.of();
  }

  /**
   * The other GPUs of the node, if no NVSwitch reduces for them. Each GPU starts with its
   * neighbour.
   */
  private List<Integer> directMates(int gpu) {
    return planes() > 0
        ? List.of()
        : IntStream.range(1, width)
            .mapToObj(distance -> gpu / width * width + (gpu + distance) % width)
            .toList();
  }

  private boolean sums() {
    return request.op() != Operation.ALL_GATHER;
  }

  private boolean spreads() {
    return request.op() != Operation.REDUCE_SCATTER;
  }

  private int planes() {
    return linksBefore.length - 1;
  }

  private int nvSwitch(int gpu, int plane) {
    return topology.plugged(gpu, topology.nicPorts() + plane).peer();
  }

  private void everyPart(int plane, Consumer<Span> visit) {
    for (int rail = 0; rail < width; rail++) {
      for (int tree = 0; tree < trees; tree++) {
        visit.accept(part(rail, tree, plane));
      }
    }
  }

  private Span part(int rail, int tree) {
    return request.buffer().part(rail, width).part(tree, trees);
  }

  /** Each NVSwitch takes a part of the buffer in proportion to its links. */
  private Span part(int rail, int tree, int plane) {
    return part(rail, tree)
        .parts(linksBefore[plane], linksBefore[plane + 1], linksBefore[planes()]);
  }
}
