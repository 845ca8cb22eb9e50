package weft.traffic;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Flows that a file lists one by one. A flow's id is its position in the list. */
public final class ListedTraffic implements Traffic {
  private final List<Flow> flows;
  private final List<Trigger> triggers;
  private final Map<Integer, List<Flow>> bySender;

  public ListedTraffic(List<Flow> flows, List<Trigger> triggers) {
    this.flows = List.copyOf(flows);
    this.triggers = List.copyOf(triggers);
    this.bySender = flows.stream().collect(Collectors.groupingBy(Flow::src));
  }

  @Override
  public long flowCount() {
    return flows.size();
  }

  @Override
  public double totalBytes() {
    return flows.stream().mapToDouble(Flow::bytes).sum();
  }

  @Override
  public List<Flow> from(int gpu) {
    return bySender.getOrDefault(gpu, List.of());
  }

  @Override
  public Flow flow(long id) {
    return flows.get((int) id);
  }

  @Override
  public List<Trigger> triggers() {
    return triggers;
  }

  /** The first flow whose trigger is never activated often enough to start it. */
  public Optional<Flow> firstFlowThatNeverStarts() {
    BitSet started = new BitSet();
    int[] activations = new int[triggers.size()];
    Deque<Flow> running = new ArrayDeque<>();
    flows.stream().filter(flow -> flow.startTrigger() == Flow.NO_TRIGGER).forEach(running::add);
    while (!running.isEmpty()) {
      Flow flow = running.remove();
      started.set((int) flow.id());
      for (int trigger : new int[] {flow.sendDoneTrigger(), flow.receiveDoneTrigger()}) {
        if (trigger != Flow.NO_TRIGGER) {
          running.addAll(triggers.get(trigger).startedBy(++activations[trigger]));
        }
      }
    }
    int first = started.nextClearBit(0);
    return first < flows.size() ? Optional.of(flows.get(first)) : Optional.empty();
  }
}
