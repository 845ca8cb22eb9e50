package weft.api;

import java.util.Optional;

/**
 * A way to carry out collectives, which {@code workload.algorithm} can name. Every rank goes
 * through the same number of steps. A step's sends begin at once, and it ends when they have left
 * and its receives have come. Each send must meet a receive of its size in the peer's same step.
 *
 * <p>Weft calls it from many threads and JVMs, and more than once for a step, so its answers must
 * depend on their arguments alone. It needs a public constructor without parameters.
 */
public interface CollectiveAlgorithm {
  /**
   * One collective.
   *
   * @param op as {@code workload.op} spells it, such as {@code all-reduce}
   * @param bytes the largest buffer on one rank
   * @param ranks numbered from 0, node after node
   * @param ranksPerNode in a full node
   */
  record Call(String op, long bytes, int ranks, int ranksPerNode) {}

  /** Takes the messages of one rank's step. One of no bytes is left out. */
  interface Messages {
    /**
     * Sends a message.
     *
     * @param peer another rank
     * @param bytes its size
     */
    void send(int peer, long bytes);

    /**
     * Waits for a message.
     *
     * @param peer another rank
     * @param bytes its size
     */
    void receive(int peer, long bytes);
  }

  /** {@return its name in scenarios: small letters, digits and hyphens, and none of Weft's own} */
  String name();

  /**
   * Says why it cannot serve a call, which Weft then refuses.
   *
   * @param call the collective
   * @return a phrase such as "needs a power of two of ranks"; empty if it can
   */
  Optional<String> obstacle(Call call);

  /**
   * Counts the steps.
   *
   * @param call the collective
   * @return from 0 to 4,194,303
   */
  int steps(Call call);

  /**
   * Describes one step of one rank.
   *
   * @param call the collective
   * @param rank from 0
   * @param step from 0
   * @param messages takes what the rank sends and receives
   */
  void describe(Call call, int rank, int step, Messages messages);
}
