package weft.extension;

import java.util.Optional;
import weft.api.CollectiveAlgorithm;
import weft.input.BadInputException;
import weft.input.Words;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;

/** A user's {@link CollectiveAlgorithm}, as a schedule of one channel. */
record ExtensionAlgorithm(CollectiveAlgorithm added) implements Algorithm {
  private static final int MOST_STEPS = (1 << 22) - 1;

  /** Always true: {@link #obstacle} refuses the operations that the extension lacks. */
  @Override
  public boolean supports(Operation op) {
    return true;
  }

  @Override
  public Optional<String> obstacle(CollectiveRequest request) {
    CollectiveAlgorithm.Call call = callOf(request);
    return added
        .obstacle(call)
        .or(
            () ->
                Optional.of(added.steps(call))
                    .filter(steps -> steps < 0 || steps > MOST_STEPS)
                    .map(
                        steps ->
                            "has "
                                + Words.count(steps)
                                + " steps; the limit is "
                                + Words.count(MOST_STEPS)));
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    CollectiveAlgorithm.Call call = callOf(request);
    return new Steps(added, call, added.steps(call));
  }

  private static CollectiveAlgorithm.Call callOf(CollectiveRequest request) {
    return new CollectiveAlgorithm.Call(
        Words.of(request.op()), request.bytes(), request.ranks(), request.width());
  }

  private record Steps(CollectiveAlgorithm added, CollectiveAlgorithm.Call call, int steps)
      implements Schedule {
    /** A chunk names a message's size in 42 bits. */
    private static final long LARGEST_BYTES = 1L << 41;

    @Override
    public int channels() {
      return 1;
    }

    @Override
    public void describe(int rank, int channel, int step, Step into) {
      added.describe(
          call,
          rank,
          step,
          new CollectiveAlgorithm.Messages() {
            @Override
            public void send(int peer, long bytes) {
              into.send(peer, checked(rank, step, peer, bytes));
            }

            @Override
            public void receive(int peer, long bytes) {
              into.receive(peer, checked(rank, step, peer, bytes), Step.Effect.COPY);
            }
          });
    }

    private Span checked(int rank, int step, int peer, long bytes) {
      if (peer < 0 || peer >= call.ranks() || peer == rank || bytes < 0 || bytes > LARGEST_BYTES) {
        throw new BadInputException(
            added.getClass().getName(),
            "in step "
                + step
                + ", rank "
                + rank
                + " has a message of "
                + bytes
                + " bytes with rank "
                + peer
                + "; name another rank below "
                + call.ranks()
                + ", and a size of up to 2 TiB");
      }
      return new Span(0, bytes);
    }
  }
}
