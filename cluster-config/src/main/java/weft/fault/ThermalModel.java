package weft.fault;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.topology.Topology;

/**
 * A rack as one lump of heat, whose GPUs draw their rated power. Without cooling it warms at a
 * steady rate until they throttle, which holds it there. Cooled again, it sheds heat in proportion
 * to how much warmer it is than the coolant. Like {@link HealthTimeline}, it follows from the
 * faults alone.
 *
 * @param psPerKelvin its heat capacity over its power
 */
public record ThermalModel(double coolantC, double normalC, double throttleC, double psPerKelvin) {
  /** The faults, with each loss of cooling taking effect when its rack has warmed up. */
  public List<Fault> delay(List<Fault> faults, Topology topology) {
    List<Fault> delayed = new ArrayList<>(faults);
    Map<Integer, Fault> lastByNode = new HashMap<>();
    List<Integer> inOrder =
        IntStream.range(0, faults.size())
            .filter(i -> faults.get(i).type() == FaultType.COOLING_DOWN)
            .boxed()
            .sorted(Comparator.comparingLong(i -> faults.get(i).atPs()))
            .toList();
    for (int position : inOrder) {
      Fault fault = faults.get(position);
      List<Integer> nodes =
          fault.target().gpus().stream().map(topology::nodeOf).distinct().toList();
      double startC =
          hottestC(
              nodes.stream().map(lastByNode::get).filter(Objects::nonNull).toList(), fault.atPs());
      Fault warming = fault.actingFrom(fault.atPs() + (long) ((throttleC - startC) * psPerKelvin));
      delayed.set(position, warming);
      nodes.forEach(
          node ->
              lastByNode.merge(
                  node, warming, (old, next) -> old.endPs() > next.endPs() ? old : next));
    }
    return List.copyOf(delayed);
  }

  /** The temperature of the hottest rack at a time. */
  public double hottestC(List<Fault> faults, long ps) {
    return faults.stream().mapToDouble(fault -> celsius(fault, ps)).max().orElse(normalC);
  }

  /** The highest temperature of any rack up to a time. */
  public double peakC(List<Fault> faults, long ps) {
    return faults.stream()
        .mapToDouble(fault -> celsius(fault, Math.min(ps, fault.endPs())))
        .max()
        .orElse(normalC);
  }

  private double celsius(Fault fault, long ps) {
    if (fault.type() != FaultType.COOLING_DOWN || ps < fault.atPs()) {
      return normalC;
    }
    if (ps <= fault.endPs()) {
      return ps >= fault.onsetPs() ? throttleC : throttleC - (fault.onsetPs() - ps) / psPerKelvin;
    }
    double timeConstantPs = psPerKelvin * (normalC - coolantC);
    return normalC
        + (celsius(fault, fault.endPs()) - normalC)
            * StrictMath.exp((fault.endPs() - ps) / timeConstantPs);
  }
}
