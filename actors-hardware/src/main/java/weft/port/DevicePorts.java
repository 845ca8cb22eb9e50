package weft.port;

import java.util.List;
import java.util.stream.IntStream;

/** The ports of one device among those of its shard, with a gap for each that is not plugged in. */
public record DevicePorts(Ports all, int first, int count) {

  /** The port that has a number at the device. */
  public int at(int index) {
    return all.at(first, index);
  }

  /** The device that the port of a number leads to; negative if it is not plugged in. */
  public int peerAt(int index) {
    return all.isPlugged(at(index)) ? all.peer(at(index)) : -1;
  }

  public IntStream plugged() {
    return IntStream.range(0, count).map(this::at).filter(all::isPlugged);
  }

  public List<Port> views() {
    return plugged().mapToObj(row -> new Port(all, row)).toList();
  }
}
