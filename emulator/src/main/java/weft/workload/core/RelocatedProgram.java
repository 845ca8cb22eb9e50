package weft.workload.core;

import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.program.RankProgram;

/** A program whose ranks are no longer the GPUs of the same number. It translates both ways. */
public final class RelocatedProgram implements RankProgram, Rank {
  private final RankProgram program;
  private final IntUnaryOperator gpuOf;
  private final IntUnaryOperator rankOf;
  private final long startPs;
  private @Nullable Rank gpu;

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
      gpu = real;
      program.onStart(this);
    }
  }

  @Override
  public void onData(Rank real, int src, long tag, long bytes, long tailPs) {
    program.onData(this, rankOf.applyAsInt(src), tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank real, long tag, long tailPs) {
    program.onSent(this, tag, tailPs);
  }

  @Override
  public void onAcknowledged(Rank real, long tag) {
    program.onAcknowledged(this, tag);
  }

  @Override
  public void onWake(Rank real, long token) {
    if (gpu == null) {
      onStart(real);
    } else {
      program.onWake(this, token);
    }
  }

  @Override
  public boolean done() {
    return gpu != null && program.done();
  }

  @Override
  public int id() {
    return rankOf.applyAsInt(gpu().id());
  }

  @Override
  public long nowPs() {
    return gpu().nowPs();
  }

  @Override
  public boolean isNear(int peer) {
    return gpu().isNear(gpuOf.applyAsInt(peer));
  }

  @Override
  public int chunkBytes() {
    return gpu().chunkBytes();
  }

  @Override
  public void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes) {

    gpu().sendAcknowledged(gpuOf.applyAsInt(peer), queuePair, trafficClass, tag, bytes);
  }

  @Override
  public OutgoingMessage open(int peer, int queuePair, long tag, long bytes, Encoding encoding) {
    return gpu().open(gpuOf.applyAsInt(peer), queuePair, tag, bytes, encoding);
  }

  @Override
  public long compute(long workPs) {
    return gpu().compute(workPs);
  }

  @Override
  public void wakeAt(long atPs, long token) {
    gpu().wakeAt(atPs, token);
  }

  @Override
  public void signal(int peer, long token) {
    gpu().signal(gpuOf.applyAsInt(peer), token);
  }

  private Rank gpu() {
    return Objects.requireNonNull(gpu);
  }
}
