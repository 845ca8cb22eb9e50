package weft.cluster;

import com.typesafe.config.Config;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * One party's post: it hands parcels to parties in its own JVM, and keeps a link to each of the
 * others.
 */
final class PostOffice {
  /** How often its owner must send itself a tick. */
  static final Duration TICK = Duration.ofMillis(50);

  private final int self;
  private final int frameBytes;
  private final int loseEvery;
  private final BiConsumer<Integer, Parcel> receiver;
  private final Map<Integer, ActorRef<Message>> neighbours = new HashMap<>();
  private final Map<Integer, ReliableLink> links = new HashMap<>();
  private long framesSent;

  PostOffice(int self, Config config, BiConsumer<Integer, Parcel> receiver) {
    this.self = self;
    this.frameBytes = config.getBytes("weft.link.frame-size").intValue();
    this.loseEvery = config.getInt("weft.link.lose-every");
    this.receiver = receiver;
  }

  void connect(int party, ActorRef<Message> actor) {
    if (actor.path().address().hasLocalScope()) {
      neighbours.put(party, actor);
      return;
    }
    Consumer<Message.Remote> wire =
        message -> {
          if (loseEvery == 0 || ++framesSent % loseEvery != 0) {
            actor.tell(message);
          }
        };
    links.put(
        party,
        new ReliableLink(
            self, frameBytes, wire, bytes -> receiver.accept(party, (Parcel) Codec.decode(bytes))));
  }

  void send(int party, Parcel parcel) {
    ActorRef<Message> neighbour = neighbours.get(party);
    if (neighbour != null) {
      neighbour.tell(new Message.Local(self, parcel));
    } else {
      linkTo(party).send(Codec.encode(parcel));
    }
  }

  /** Takes a message that belongs to the post. Any other is ignored. */
  void handle(Message message) {
    if (message instanceof Message.Local local) {
      receiver.accept(local.from(), local.parcel());
    } else if (message instanceof Message.Frame frame) {
      linkTo(frame.from()).onFrame(frame);
    } else if (message instanceof Message.Receipt receipt) {
      linkTo(receipt.from()).onReceipt(receipt);
    } else if (message == Message.Timer.TICK) {
      links.values().forEach(ReliableLink::onTick);
    }
  }

  private ReliableLink linkTo(int party) {
    return Objects.requireNonNull(links.get(party));
  }
}
