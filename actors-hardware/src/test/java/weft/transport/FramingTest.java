package weft.transport;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FramingTest {
  @Property(tries = 200, seed = "1")
  void aMessageCostsTheSameOnTheWireAtEveryChunkSize(
      @ForAll @IntRange(min = 1, max = 200_000) int bytes,
      @ForAll @IntRange(min = 64, max = 70_000) int chunkBytes) {
    Framing framing = new Framing(chunkBytes, 4096, 82);
    long wireBytes = 0;
    for (int offset = 0; offset < bytes; offset += chunkBytes) {
      int chunkWireBytes = framing.wireBytes(offset, Math.min(chunkBytes, bytes - offset));
      assertThat(chunkWireBytes).isLessThanOrEqualTo(framing.largestWireBytes());
      wireBytes += chunkWireBytes;
    }
    assertThat(wireBytes).isEqualTo(bytes + 82L * ((bytes + 4095) / 4096));
  }
}
