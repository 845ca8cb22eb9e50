package weft.workload.schedule;

import java.util.Optional;
import weft.traffic.Operation;

/** One way to carry out collectives. {@link Algorithms} lists them. */
public interface Algorithm {
  boolean supports(Operation op);

  Schedule schedule(CollectiveRequest request);

  /**
   * A rough time, good only for choosing on a machine without NCCL; infinite, to be used only when
   * asked for. No result is taken from it.
   */
  default double roughTimePs(CollectiveRequest request) {
    return Double.POSITIVE_INFINITY;
  }

  /** Why it cannot serve a request of an operation that it supports. */
  default Optional<String> obstacle(CollectiveRequest request) {
    return Optional.empty();
  }
}
