package weft.fault;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.topology.Link;
import weft.topology.Topology;

/**
 * What output calls devices, ports and links: on an imported fabric, what its operator calls them.
 */
public record DeviceNames(Topology topology, DeviceAliases aliases) {
  public String of(int device) {
    return of(topology.name(device));
  }

  /** For one of Weft's own names, such as {@code node/3}. */
  public String of(String own) {
    return aliases.shown().getOrDefault(own, own);
  }

  /** The number that a port has on its device's panel, or else its position. */
  public int portNumber(int device, int port) {
    List<Integer> numbers = aliases.portNumbers(device);
    return port < numbers.size() ? numbers.get(port) : port;
  }

  /** The position of the port with a number; empty if nothing is plugged in there. */
  public OptionalInt portAt(int device, int number) {
    List<Integer> numbers = aliases.portNumbers(device);
    int port = numbers.isEmpty() ? number : numbers.indexOf(number);
    return port >= 0 && port < topology.ports(device) && topology.link(device, port) != null
        ? OptionalInt.of(port)
        : OptionalInt.empty();
  }

  /** Both ends of the link at a port, with their ports if those have physical numbers. */
  public String ofLink(int device, int port) {
    Link link = topology.plugged(device, port);
    return hasNumber(device, port)
        ? ofPort(device, port) + ":" + ofPort(link.peer(), link.peerPort())
        : of(device) + ":" + of(link.peer());
  }

  boolean hasNumber(int device, int port) {
    return port < aliases.portNumbers(device).size();
  }

  /** The numbers of a device's ports that have a link, in words. */
  String describePorts(int device) {
    RangeSet<Integer> numbers = TreeRangeSet.create();
    IntStream.range(0, topology.ports(device))
        .map(port -> portNumber(device, port))
        .filter(number -> portAt(device, number).isPresent())
        .forEach(number -> numbers.add(Range.closedOpen(number, number + 1)));
    return numbers.asRanges().stream()
        .map(
            range ->
                range.lowerEndpoint()
                    + (range.upperEndpoint() - range.lowerEndpoint() == 1
                        ? ""
                        : "-" + (range.upperEndpoint() - 1)))
        .collect(Collectors.joining(", "));
  }

  private String ofPort(int device, int port) {
    return of(device) + "[" + portNumber(device, port) + "]";
  }
}
