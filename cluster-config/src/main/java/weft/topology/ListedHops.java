package weft.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;

/**
 * A switch's routes in a fabric of any shape. Equal ports need not be neighbours, so they are
 * listed.
 */
public final class ListedHops implements NextHops {
  private static final int MOST_SLOTS = 0xffff - ClosShape.MAX_RADIX;

  private final IntFunction<List<Integer>> search;
  private final IntUnaryOperator goalOf;
  private final List<Integer> slots = new ArrayList<>();
  private final Map<Integer, Integer> byGoal = new HashMap<>();
  private final Map<List<Integer>, Integer> byPorts = new HashMap<>();

  /** GPUs of one goal are reached by the same ports. */
  ListedHops(IntUnaryOperator goalOf, IntFunction<List<Integer>> search) {
    this.goalOf = goalOf;
    this.search = search;
  }

  /** A run of slots, which holds until the next call. */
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
