package example;

import java.util.Optional;
import weft.api.CollectiveAlgorithm;

/** Ranks swap their whole buffers at distances of 1, 2, 4 and so on: few steps, but many bytes. */
public final class RecursiveDoubling implements CollectiveAlgorithm {
  @Override
  public String name() {
    return "recursive-doubling";
  }

  @Override
  public Optional<String> obstacle(Call call) {
    return call.op().equals("all-reduce") && Integer.bitCount(call.ranks()) == 1
        ? Optional.empty()
        : Optional.of("needs an all-reduce on a power of two of ranks");
  }

  @Override
  public int steps(Call call) {
    return Integer.numberOfTrailingZeros(call.ranks());
  }

  @Override
  public void describe(Call call, int rank, int step, Messages messages) {
    int partner = rank ^ (1 << step);
    messages.send(partner, call.bytes());
    messages.receive(partner, call.bytes());
  }
}
