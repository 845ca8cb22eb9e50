package weft.engine.reuse.sharing;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;

/**
 * Sorts the ports into classes that every load uses alike, so that a solver needs one constraint
 * for each class. A cluster of 100,000 GPUs with adaptive routing has a few hundred.
 */
public final class PortClasses {
  /** Shares that agree in so many bits after the first count as equal. */
  private static final int KEPT_BITS = 7;

  private static final int UNUSED = 0;

  private final PortIndex index;
  private final List<PortClass> classes = new ArrayList<>();
  private int[] classOf = {};
  private int splits;

  private static final class PortClass {
    final List<PortLoad> loads = new ArrayList<>(2);
    final IntArrayList uses = new IntArrayList(2);
    int ports;
  }

  public PortClasses(PortIndex index) {
    this.index = index;
  }

  /** Changes whenever a load has got further classes. */
  public int version() {
    return splits;
  }

  /** Forgets all loads. No solver may be using them. */
  public void clear() {
    classes.stream()
        .flatMap(each -> each.loads.stream())
        .forEach(
            load -> {
              load.classes.clear();
              load.uses.clear();
            });
    classes.clear();
    splits++;
  }

  /** Gives a load its classes, unless it has them. */
  public void include(PortLoad load) {
    if (!load.classes.isEmpty()) {
      return;
    }
    if (classes.isEmpty()) {
      classOf = new int[index.size()];
      classes.add(new PortClass());
    }
    Footprint busy = load.busy();
    Map<Long, IntArrayList> alike = new LinkedHashMap<>();
    for (int at = 0; at < busy.ports().length; at++) {
      int port = busy.ports()[at];
      alike
          .computeIfAbsent(
              (long) classOf[port] << Integer.SIZE | graded(busy.wireBytes()[at]),
              key -> new IntArrayList(2))
          .add(port);
    }
    alike.forEach(
        (key, ports) -> {
          int before = (int) (key >>> Integer.SIZE);
          enter(
              load,
              before != UNUSED && classes.get(before).ports == ports.size()
                  ? before
                  : split(before, ports),
              key.intValue());
        });
  }

  private int split(int from, IntArrayList ports) {
    PortClass parent = classes.get(from);
    int number = classes.size();
    classes.add(new PortClass());
    classes.get(number).ports = ports.size();
    parent.ports -= ports.size();
    ports.forEach(port -> classOf[port] = number);
    for (int at = 0; at < parent.loads.size(); at++) {
      enter(parent.loads.get(at), number, parent.uses.getInt(at));
    }
    splits += from == UNUSED ? 0 : 1;
    return number;
  }

  private void enter(PortLoad load, int number, int use) {
    classes.get(number).loads.add(load);
    classes.get(number).uses.add(use);
    load.classes.add(number);
    load.uses.add(use);
  }

  private static int graded(double share) {
    int use = (int) Math.max(1, RateSolver.ROOM * share);
    return use & -Math.max(1, Integer.highestOneBit(use) >> KEPT_BITS);
  }
}
