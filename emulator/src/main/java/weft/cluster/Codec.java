package weft.cluster;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayList;
import java.util.List;
import weft.engine.Ending;
import weft.engine.Pulse;
import weft.engine.Sample;
import weft.engine.ShardReport;
import weft.engine.TierLoad;
import weft.engine.Wait;
import weft.event.Incidents;
import weft.event.Meter;
import weft.event.Meters;
import weft.event.Tally;
import weft.input.TextFile;
import weft.job.Stall;
import weft.scenario.ScenarioSource;
import weft.workload.Journal;

/** Kryo, with every class under a fixed id. Ids follow the order of the list, so add at its end. */
final class Codec {
  private static final int FIRST_ID = 32;
  private static final List<Class<?>> CLASSES =
      List.of(
          byte[].class,
          long[].class,
          ArrayList.class,
          Message.Attach.class,
          Message.Attached.class,
          Message.Frame.class,
          Message.Receipt.class,
          Parcel.Setup.class,
          Parcel.Ready.class,
          Parcel.Go.class,
          Parcel.Exchange.class,
          Parcel.Progress.class,
          Parcel.Orders.class,
          Parcel.Finished.class,
          Parcel.Crash.class,
          Parcel.Release.class,
          ScenarioSource.class,
          TextFile.class,
          ShardReport.class,
          Tally.class,
          Journal.RankRow.class,
          Pulse.class,
          Ending.class,
          Ending.Kind.class,
          Stall.class,
          Wait.class,
          Incidents.Toll.class,
          Incidents.Break.class,
          int[].class,
          Cue.class,
          Parcel.Amend.class,
          Parcel.Held.class,
          Parcel.Sampled.class,
          Sample.class,
          TierLoad.class,
          Meters.class,
          Meter.class,
          Lockstep.class);

  /** A Kryo instance is not thread-safe. */
  private static final ThreadLocal<Kryo> KRYO = ThreadLocal.withInitial(Codec::newKryo);

  private Codec() {}

  static byte[] encode(Object value) {
    int expectedBytes =
        value instanceof Parcel.Exchange exchange
            ? 8 * exchange.events().length
            : value instanceof Message.Frame frame ? frame.bytes().length : 0;
    Output output = new Output(expectedBytes + 256, -1);
    // Events are mostly full words, which are quickest to write as they are.
    output.setVariableLengthEncoding(false);
    KRYO.get().writeClassAndObject(output, value);
    return output.toBytes();
  }

  static Object decode(byte[] bytes) {
    Input input = new Input(bytes);
    input.setVariableLengthEncoding(false);
    return KRYO.get().readClassAndObject(input);
  }

  private static Kryo newKryo() {
    Kryo kryo = new Kryo();
    kryo.setRegistrationRequired(true);
    for (int i = 0; i < CLASSES.size(); i++) {
      kryo.register(CLASSES.get(i), FIRST_ID + i);
    }
    return kryo;
  }
}
