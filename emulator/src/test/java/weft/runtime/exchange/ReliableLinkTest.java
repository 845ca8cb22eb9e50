package weft.runtime.exchange;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import weft.engine.core.ShardStatus;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobStanding;

class ReliableLinkTest {
  @Property(tries = 60, seed = "1")
  void parcelsArriveOnceAndInOrderOverALossyWire(
      @ForAll long seed, @ForAll @IntRange(max = 40) int lossPercent) {
    Random random = new Random(seed);
    List<ActorMessage.Remote> forward = new ArrayList<>();
    List<ActorMessage.Remote> back = new ArrayList<>();
    List<byte[]> received = new ArrayList<>();
    ReliableLink sender = new ReliableLink(0, 100, forward::add, parcel -> {});
    ReliableLink receiver = new ReliableLink(1, 100, back::add, received::add);
    List<byte[]> parcels =
        Stream.generate(() -> new byte[1 + random.nextInt(3000)]).limit(20).toList();
    parcels.forEach(random::nextBytes);
    parcels.forEach(sender::send);
    assertThat(forward).as("frames in flight").hasSizeLessThanOrEqualTo(16);
    for (int tick = 0; tick < 20_000 && received.size() < parcels.size(); tick++) {
      deliver(forward, receiver, random, lossPercent);
      deliver(back, sender, random, lossPercent);
      sender.onTick();
      receiver.onTick();
    }
    assertThat(received).containsExactlyElementsOf(parcels);
  }

  @Test
  void kryoCarriesABatchAndRefusesAStranger() {
    long[] events = new Random(1).longs(100_000).toArray();
    assertThat(
            ((RunMessage.Exchange)
                    Codec.decode(
                        Codec.encode(
                            new RunMessage.Exchange(
                                new ShardStatus(1, 2, 3, 4),
                                Lists.newArrayList(
                                    new JobStanding(5, false, new AttemptEnd.Reached(6, 7))),
                                0,
                                null,
                                new long[][] {events}))))
                .events())
        .isEqualTo(new long[][] {events});
    assertThatThrownBy(() -> Codec.encode(new HashMap<String, String>()))
        .hasMessageContaining("not registered");
  }

  private static void deliver(
      List<ActorMessage.Remote> wire, ReliableLink link, Random random, int lossPercent) {
    Collections.shuffle(wire, random);
    for (ActorMessage.Remote message : wire) {
      if (random.nextInt(100) < lossPercent) {
        continue;
      }
      if (message instanceof ActorMessage.Frame frame) {
        link.onFrame(frame);
      } else {
        link.onReceipt((ActorMessage.Receipt) message);
      }
    }
    wire.clear();
  }
}
