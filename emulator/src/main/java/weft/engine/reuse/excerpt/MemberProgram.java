package weft.engine.reuse.excerpt;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.event.ReadAhead;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.MappedRank;
import weft.workload.placement.Placement;

/** Runs a group's program on one of its devices, and notes when it is done. */
final class MemberProgram implements RankProgram {
  /** The token that starts the operation again. No program uses it. */
  static final long AGAIN = 1L << 40;

  private final Supplier<RankProgram> programs;
  private final Placement placement;
  private final Optional<ChunkSizes> chunks;

  /** Its messages share these. */
  private final List<Encoding> encodings = new ArrayList<>(2);

  private RankProgram program;
  private @Nullable Rank view;
  private long donePs = Time.NEVER_PS;

  MemberProgram(Supplier<RankProgram> programs, Placement placement, Optional<ChunkSizes> chunks) {
    this.programs = programs;
    this.program = programs.get();
    this.placement = placement;
    this.chunks = chunks;
  }

  long donePs() {
    return donePs;
  }

  @Override
  public void onStart(Rank device) {
    view =
        new MappedRank(device, placement.numberOf(device.id())) {
          @Override
          protected int deviceOf(int peer) {
            return placement.deviceOf(peer);
          }

          @Override
          public int chunkBytes() {
            return chunks.map(ChunkSizes::fabricBytes).orElseGet(super::chunkBytes);
          }

          @Override
          public OutgoingMessage open(
              int peer, int queuePair, long tag, long bytes, Encoding encoding) {
            return super.open(
                peer,
                queuePair,
                tag,
                bytes,
                chunks.isEmpty()
                    ? encoding
                    : limited(
                        encoding,
                        isNear(peer) ? chunks.get().nvlinkBytes() : chunks.get().fabricBytes()));
          }
        };
    program.onStart(view);
  }

  @Override
  public void onData(Rank device, int src, long tag, long bytes, long tailPs) {
    // A switch learns from its data that the next run has begun.
    if (program.done()) {
      restart();
    }
    program.onData(view(), placement.numberOf(src), tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank device, long tag, long tailPs) {
    program.onSent(view(), tag, tailPs);
  }

  @Override
  public void onAcknowledged(Rank device, long tag) {
    program.onAcknowledged(view(), tag);
    noteEnd(device);
  }

  @Override
  public void onWake(Rank device, long token) {
    if (token == AGAIN) {
      restart();
    } else {
      program.onWake(view(), token);
    }
    noteEnd(device);
  }

  @Override
  public void readAheadOfData(int depth, long tag) {
    if (view != null && depth > 0) {
      ReadAhead.touch(view.id());
      program.readAheadOfData(depth - 1, tag);
    }
    ReadAhead.touch(program);
  }

  @Override
  public void readAheadOfWake(int depth, long token) {
    if (view != null && depth > 0) {
      ReadAhead.touch(view.id());
      program.readAheadOfWake(depth - 1, token);
    }
    ReadAhead.touch(program);
  }

  @Override
  public boolean done() {
    return program.done();
  }

  private Encoding limited(Encoding encoding, int chunkBytes) {
    Encoding wanted = encoding.inChunksOf(chunkBytes);
    if (!encodings.contains(wanted)) {
      encodings.add(wanted);
    }
    return encodings.get(encodings.indexOf(wanted));
  }

  private void restart() {
    program = programs.get();
    donePs = Time.NEVER_PS;
    program.onStart(view());
  }

  private void noteEnd(Rank device) {
    if (program.done()) {
      donePs = Math.min(donePs, device.nowPs());
    }
  }

  private Rank view() {
    return Objects.requireNonNull(view);
  }
}
