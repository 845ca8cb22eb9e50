package weft.workload.core;

import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import weft.event.ReadAhead;
import weft.program.Rank;
import weft.program.RankProgram;

/** A program whose ranks are no longer the GPUs of the same number. It translates both ways. */
public final class RelocatedProgram implements RankProgram {
  private final RankProgram program;
  private final IntUnaryOperator gpuOf;
  private final IntUnaryOperator rankOf;
  private final long startPs;

  /** Null until the program has started. */
  private @Nullable Rank mapped;

  /** The program is not started before {@code startPs}. */
  public RelocatedProgram(
      RankProgram program, IntUnaryOperator gpuOf, IntUnaryOperator rankOf, long startPs) {
    this.program = program;
    this.gpuOf = gpuOf;
    this.rankOf = rankOf;
    this.startPs = startPs;
  }

  @Override
  public void onStart(Rank real) {
    if (real.nowPs() < startPs) {
      real.wakeAt(startPs, 0);
    } else {
      mapped =
          new MappedRank(real, rankOf.applyAsInt(real.id())) {
            @Override
            protected int deviceOf(int peer) {
              return gpuOf.applyAsInt(peer);
            }
          };
      program.onStart(mapped);
    }
  }

  @Override
  public void onData(Rank real, int src, long tag, long bytes, long tailPs) {
    program.onData(mapped(), rankOf.applyAsInt(src), tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank real, long tag, long tailPs) {
    program.onSent(mapped(), tag, tailPs);
  }

  @Override
  public void onAcknowledged(Rank real, long tag) {
    program.onAcknowledged(mapped(), tag);
  }

  @Override
  public void onWake(Rank real, long token) {
    if (mapped == null) {
      onStart(real);
    } else {
      program.onWake(mapped(), token);
    }
  }

  @Override
  public void readAheadOfData(int depth, long tag) {
    if (mapped != null && depth > 0) {
      ReadAhead.touch(mapped.id());
      program.readAheadOfData(depth - 1, tag);
    }
    ReadAhead.touch(program);
  }

  @Override
  public void readAheadOfWake(int depth, long token) {
    if (mapped != null && depth > 0) {
      ReadAhead.touch(mapped.id());
      program.readAheadOfWake(depth - 1, token);
    }
    ReadAhead.touch(program);
  }

  @Override
  public boolean outlivesGpu() {
    return program.outlivesGpu();
  }

  @Override
  public boolean done() {
    return mapped != null && program.done();
  }

  private Rank mapped() {
    return Objects.requireNonNull(mapped);
  }
}
