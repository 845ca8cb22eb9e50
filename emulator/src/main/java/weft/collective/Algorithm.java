package weft.collective;

import java.util.Optional;
import weft.traffic.Operation;

/** One way to carry out collectives. {@link Algorithms} lists them. */
public interface Algorithm {
  boolean supports(Operation op);

  Schedule schedule(Request request);

  /**
   * A rough time, good only for choosing on a machine without NCCL; infinite, to be used only when
   * asked for. No result is taken from it.
   */
  default double roughTimePs(Request request) {
    return Double.POSITIVE_INFINITY;
  }

  /** Why it cannot serve a request of an operation that it supports. */
  default Optional<String> obstacle(Request request) {
    return Optional.empty();
  }
}
