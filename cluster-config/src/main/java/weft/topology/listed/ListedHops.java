package weft.topology.listed;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import weft.topology.ClosShape;
import weft.topology.NextHops;

/**
 * A switch's routes in a fabric of any shape. Equal-cost ports need not be adjacent, so they are
 * listed.
 */
public final class ListedHops implements NextHops {
  private static final int MOST_SLOTS = 0xffff - ClosShape.MAX_RADIX;

  private final IntFunction<List<Integer>> search;
  private final IntUnaryOperator goalOf;
  private final List<Integer> slots = new ArrayList<>();
  private final Map<Integer, Integer> byGoal = new HashMap<>();
  private final Map<List<Integer>, Integer> byPorts = new HashMap<>();

  /** GPUs with the same goal number are reached by the same ports. */
  ListedHops(IntUnaryOperator goalOf, IntFunction<List<Integer>> search) {
    this.goalOf = goalOf;
    this.search = search;
  }

  /** A range of slots, which is valid until the next call. */
  @Override
  public int towards(int gpu) {
    if (slots.size() > MOST_SLOTS) {
      slots.clear();
      byGoal.clear();
      byPorts.clear();
    }
    return byGoal.computeIfAbsent(
        goalOf.applyAsInt(gpu),
        goal ->
            byPorts.computeIfAbsent(
                search.apply(gpu),
                ports -> {
                  slots.addAll(ports);
                  return NextHops.ports(slots.size() - ports.size(), ports.size());
                }));
  }

  @Override
  public int portAt(int slot) {
    return slots.get(slot);
  }
}
