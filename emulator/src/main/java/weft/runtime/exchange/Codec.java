package weft.runtime.exchange;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import weft.engine.core.BufferWait;
import weft.engine.core.RankSums;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardReport.Audit;
import weft.engine.core.ShardSample;
import weft.engine.core.ShardStatus;
import weft.engine.core.StateCodec;
import weft.engine.core.TierLoad;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.engine.path.CriticalPath;
import weft.engine.path.Leg;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobStanding;
import weft.event.BusyMeter;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.input.TextFile;
import weft.scenario.spec.ScenarioSource;
import weft.workload.progress.Backlog;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.ReplayLog;
import weft.workload.progress.RoundsDone;
import weft.workload.progress.Served;

/**
 * Kryo, with every class under a fixed id. Ids follow the order of the list, so all members must be
 * of one build.
 */
public final class Codec {
  private static final int FIRST_ID = 32;
  private static final List<Class<?>> CLASSES =
      List.of(
          byte[].class,
          long[].class,
          ArrayList.class,
          ActorMessage.Attach.class,
          ActorMessage.Attached.class,
          ActorMessage.Frame.class,
          ActorMessage.Receipt.class,
          RunMessage.Setup.class,
          RunMessage.Ready.class,
          RunMessage.Go.class,
          RunMessage.Exchange.class,
          RunMessage.Progress.class,
          RunMessage.Steering.class,
          RunMessage.Finished.class,
          RunMessage.Crash.class,
          RunMessage.Release.class,
          ScenarioSource.class,
          TextFile.class,
          ShardReport.class,
          TrafficCounters.class,
          ProgressLog.RankRow.class,
          ShardStatus.class,
          RunEnding.class,
          RunEnding.Kind.class,
          AttemptEnd.class,
          AttemptEnd.Reason.class,
          BufferWait.class,
          FaultImpacts.Impact.class,
          FaultImpacts.BrokenConnection.class,
          int[].class,
          ClockControl.class,
          RunMessage.Amend.class,
          RunMessage.Held.class,
          RunMessage.Sampled.class,
          ShardSample.class,
          TierLoad.class,
          BusyMeters.class,
          BusyMeter.class,
          ExchangeStats.class,
          double[].class,
          RoundsDone.class,
          RankSums.class,
          AttemptEnd.Reached.class,
          JobStanding.class,
          long[][].class,
          RunMessage.Saved.class,
          CriticalPath.class,
          ShardReport.Booked.class,
          Leg.class,
          Blame.class,
          Cause.class,
          Served.class,
          Audit.class,
          ActorMessage.Ticket.class,
          ActorMessage.Claim.class,
          ActorMessage.Declined.class,
          RunMessage.SaveFailed.class,
          RunMessage.Offer.class,
          RunMessage.Reclaim.class,
          RunMessage.Reclaimed.class,
          RunMessage.Emulated.class,
          RunMessage.Assignment.class,
          RunMessage.TaskDone.class,
          RunMessage.Refusal.class,
          RunMessage.Counted.class,
          Backlog.class,
          Backlog.ReplicaChange.class,
          ReplayLog.class,
          ReplayLog.JobRun.class,
          ReplayLog.Interference.class);

  /** A Kryo instance is not thread-safe. */
  private static final ThreadLocal<Kryo> KRYO = ThreadLocal.withInitial(Codec::newKryo);

  private Codec() {}

  public static byte[] encode(Object value) {
    int expectedBytes =
        value instanceof RunMessage.Exchange exchange
            ? Stream.of(exchange.events()).mapToInt(batch -> Long.BYTES * (1 + batch.length)).sum()
            : value instanceof ActorMessage.Frame frame ? frame.bytes().length : 0;
    Output output = new Output(expectedBytes + 256, -1);
    // Events are mostly full words, which are quickest to write as they are.
    output.setVariableLengthEncoding(false);
    KRYO.get().writeClassAndObject(output, value);
    return output.toBytes();
  }

  public static Object decode(byte[] bytes) {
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
    kryo.register(RunMessage.Payload.class, new Payloads(), FIRST_ID + CLASSES.size());
    return kryo;
  }

  private static final class Payloads extends Serializer<RunMessage.Payload> {
    @Override
    public void write(Kryo kryo, Output output, RunMessage.Payload payload) {
      kryo.writeObject(output, StateCodec.write(payload.value(), List.of()));
    }

    @Override
    public RunMessage.Payload read(
        Kryo kryo, Input input, Class<? extends RunMessage.Payload> type) {
      return new RunMessage.Payload(
          StateCodec.read(kryo.readObject(input, byte[].class), List.of(), Object.class));
    }
  }
}
