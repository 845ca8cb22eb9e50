package weft.runtime.exchange;

import java.nio.ByteBuffer;
import org.apache.pekko.serialization.ByteBufferSerializer;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** Puts {@link Codec} behind Pekko's serialisation. The Pekko profiles name this class. */
public final class KryoSerializer extends SerializerWithStringManifest
    implements ByteBufferSerializer {
  private static final int IDENTIFIER = 0x57656674;

  @Override
  public int identifier() {
    return IDENTIFIER;
  }

  @Override
  public String manifest(Object message) {
    return "";
  }

  @Override
  public byte[] toBinary(Object message) {
    return Codec.encode(message);
  }

  @Override
  public void toBinary(Object message, ByteBuffer buffer) {
    buffer.put(Codec.encode(message));
  }

  @Override
  public Object fromBinary(byte[] bytes, String manifest) {
    return Codec.decode(bytes);
  }

  @Override
  public Object fromBinary(ByteBuffer buffer, String manifest) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return Codec.decode(bytes);
  }
}
