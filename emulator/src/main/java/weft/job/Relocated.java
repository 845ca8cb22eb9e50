package weft.job;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.program.Encoding;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.program.Relay;

/** A program whose ranks are no longer the GPUs of the same number. It translates both ways. */
final class Relocated implements RankProgram, Rank {
  private final RankProgram program;
  private final List<Integer> gpuOf;
  private final int[] rankOf;
  private @Nullable Rank gpu;

  Relocated(RankProgram program, List<Integer> gpuOf, int[] rankOf) {
    this.program = program;
    this.gpuOf = gpuOf;
    this.rankOf = rankOf;
  }

  @Override
  public void onStart(Rank real) {
    gpu = real;
    program.onStart(this);
  }

  @Override
  public void onData(Rank real, int src, long tag, long bytes, long tailPs) {
    program.onData(this, rankOf[src], tag, bytes, tailPs);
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
    program.onWake(this, token);
  }

  @Override
  public boolean done() {
    return program.done();
  }

  @Override
  public int id() {
    return rankOf[gpu().id()];
  }

  @Override
  public long nowPs() {
    return gpu().nowPs();
  }

  @Override
  public boolean isNear(int peer) {
    return gpu().isNear(gpuOf.get(peer));
  }

  @Override
  public int chunkBytes() {
    return gpu().chunkBytes();
  }

  @Override
  public void sendAcknowledged(int peer, int queuePair, int trafficClass, long tag, long bytes) {
    // Storage has the same number for all.
    gpu()
        .sendAcknowledged(
            peer < rankOf.length ? gpuOf.get(peer) : peer, queuePair, trafficClass, tag, bytes);
  }

  @Override
  public Relay open(int peer, int queuePair, long tag, long bytes, Encoding encoding) {
    return gpu().open(gpuOf.get(peer), queuePair, tag, bytes, encoding);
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
    gpu().signal(gpuOf.get(peer), token);
  }

  private Rank gpu() {
    return Objects.requireNonNull(gpu);
  }
}
