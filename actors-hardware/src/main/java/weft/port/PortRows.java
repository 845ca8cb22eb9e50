package weft.port;

import it.unimi.dsi.fastutil.objects.ObjectArrays;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.RowArrays;
import weft.event.ShardContext;
import weft.fault.Fault;
import weft.topology.Link;

/**
 * The ports of one shard, as rows of one array, with their wiring and their speed. A lane is the
 * number of its row, and a port is that of its highest lane. A device's rows are adjacent, and only
 * that device touches them.
 */
public abstract class PortRows {

  /** Stands for no port, or no lane. */
  public static final int NONE = -1;

  final ShardContext context;
  final ChunkPool chunks;
  private final int rowsPerPort;
  private final IdentityHashMap<PortModel, Integer> modelNumbers = new IdentityHashMap<>();
  private PortModel[] models = new PortModel[Byte.SIZE];

  /** The first stays blank, and is read for every row that has none of its own. */
  private PortDetails[] details = {new PortDetails()};

  private int detailCount = 1;
  private long[] words = new long[Byte.SIZE * PortField.WORDS];
  private int rows;

  /** No port has more lanes than {@code mostLanes}. */
  PortRows(ShardContext context, int mostLanes) {
    this.context = context;
    this.chunks = context.chunks();
    this.rowsPerPort = mostLanes;
  }

  /** Makes room for so many ports in all, which spares growing step by step. */
  public final void reserve(int ports) {
    words =
        Arrays.copyOf(
            words,
            Math.max(words.length, Math.multiplyExact(ports, rowsPerPort * PortField.WORDS)));
  }

  /** Adds the ports of a device, none of them plugged in yet, and returns the first. */
  public final int add(int ports) {
    int first = rows;
    rows += ports * rowsPerPort;
    while (words.length < (long) rows * PortField.WORDS) {
      words = RowArrays.grow(words);
    }
    return first;
  }

  /** Plugs a link into the port that has a number at a device. */
  public final void plug(int firstPort, int device, int index, Link link, PortModel model) {
    int number = modelNumbers.computeIfAbsent(model, added -> modelNumbers.size());
    models = ObjectArrays.grow(models, number + 1);
    models[number] = model;
    for (int lane = 0; lane < model.lanes(); lane++) {
      int row = at(firstPort, index) + lane;
      set(row, PortField.DEVICE, device);
      set(row, PortField.INDEX, index);
      set(row, PortField.PEER, link.peer());
      set(row, PortField.PEER_PORT, link.peerPort());
      set(row, PortField.MODEL, number);
      set(row, PortField.LANE, lane);
      set(row, PortField.LANES, model.lanes());
      set(row, PortField.CREDIT_BYTES, model.peerCreditBytes());
    }
  }

  /** The port so many after another of the same device. */
  public final int at(int firstPort, int index) {
    return firstPort + index * rowsPerPort;
  }

  public final boolean isPlugged(int port) {
    return has(port, PortField.LANES);
  }

  /** The lane of a traffic class; the lowest, on a link that has fewer. */
  public final int lane(int port, int trafficClass) {
    return trafficClass == 0 ? port : port + Math.min(trafficClass, laneCount(port) - 1);
  }

  public final int laneCount(int port) {
    return getInt(port, PortField.LANES);
  }

  /** Its lanes, from the highest priority down. */
  public final IntStream lanes(int port) {
    return IntStream.range(port, port + laneCount(port));
  }

  /** A lane's number at its port. */
  public final int laneIndex(int lane) {
    return getInt(lane, PortField.LANE);
  }

  public final int portOf(int lane) {
    return lane - laneIndex(lane);
  }

  public final int device(int port) {
    return getInt(port, PortField.DEVICE);
  }

  /** A port's number at its device. */
  public final int index(int port) {
    return getInt(port, PortField.INDEX);
  }

  public final int peer(int port) {
    return getInt(port, PortField.PEER);
  }

  /** The partner in flow control: the peer, or the chip at the other end of an optical circuit. */
  public final int farDevice(int port) {
    return has(port, PortField.IN_CIRCUIT) ? farEnd(port).peer() : peer(port);
  }

  public final int farPort(int port) {
    return has(port, PortField.IN_CIRCUIT)
        ? farEnd(port).peerPort()
        : getInt(port, PortField.PEER_PORT);
  }

  /**
   * Sets the partner in flow control to the far end of an optical circuit, or with null to the
   * peer.
   */
  public final void setFarEnd(int port, @Nullable Link far) {
    set(port, PortField.IN_CIRCUIT, far != null);
    ownDetails(port).farEnd = far;
  }

  public final boolean down(int port) {
    return has(port, PortField.DOWN);
  }

  /** The fault that affects the link now. */
  public final int fault(int port) {
    LinkImpairment impairment = details(port).impairment;
    return impairment == null ? Fault.NONE : impairment.state().fault();
  }

  /** When its last chunk had left. */
  public final long busyUntilPs(int port) {
    return get(port, PortField.BUSY_UNTIL_PS);
  }

  /** How long these bytes keep the wire busy. */
  public final long timePs(int port, double wireBytes) {
    return (long) (wireBytes * psPerByte(port) + 0.5);
  }

  /** The bytes that the healthy link can carry in {@code ps}. */
  public final double capacityBytes(int port, long ps) {
    return ps / model(port).psPerByte();
  }

  /** How long all that it has sent would keep a healthy link busy. */
  public final long healthyBusyPs(int port) {
    return (long) (get(port, PortField.SENT_WIRE_BYTES) * model(port).psPerByte());
  }

  /**
   * How long the port has been stopped by a pause or a lack of credit. A stop counts once it has
   * ended.
   */
  public final long stoppedPs(int port) {
    return details(port).stoppedPs;
  }

  /** Reads both ends of a row, for {@link ReadAhead}. */
  public final long touch(int row) {
    return words[row * PortField.WORDS] + words[(row + 1) * PortField.WORDS - 1];
  }

  final double psPerByte(int port) {
    double healthy = model(port).psPerByte();
    return has(port, PortField.IMPAIRED) && !down(port)
        ? healthy / impairment(port).state().speed()
        : healthy;
  }

  final LinkImpairment impairment(int port) {
    return Objects.requireNonNull(details(port).impairment);
  }

  final PortModel model(int row) {
    return models[getInt(row, PortField.MODEL)];
  }

  /** For reading only. */
  final PortDetails details(int row) {
    return details[getInt(row, PortField.DETAILS)];
  }

  final PortDetails ownDetails(int row) {
    if (!has(row, PortField.DETAILS)) {
      addDetails(row);
    }
    return details(row);
  }

  final long get(int row, PortField field) {
    return words[row * PortField.WORDS + field.word()] >>> field.shift() & field.mask();
  }

  final int getInt(int row, PortField field) {
    return (int) get(row, field);
  }

  final boolean has(int row, PortField field) {
    return get(row, field) != 0;
  }

  final void set(int row, PortField field, long value) {
    int at = row * PortField.WORDS + field.word();
    words[at] = (words[at] & ~(field.mask() << field.shift())) | value << field.shift();
  }

  final void set(int row, PortField flag, boolean value) {
    set(row, flag, value ? 1 : 0);
  }

  /** The sum must fit the field. */
  final void increase(int row, PortField field, long value) {
    words[row * PortField.WORDS + field.word()] += value << field.shift();
  }

  private Link farEnd(int port) {
    return Objects.requireNonNull(details(port).farEnd);
  }

  private void addDetails(int row) {
    details = ObjectArrays.grow(details, detailCount + 1);
    details[detailCount] = new PortDetails();
    set(row, PortField.DETAILS, detailCount++);
  }
}
