package weft.server.live;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.runtime.exchange.RunMessage;

/**
 * What the page shows of a past run: its charts, its events, and the figures and heat of the whole
 * run.
 */
public record Recording(
    List<ChartPoint> frames,
    List<RunEvent> events,
    @Nullable ChartPoint latest,
    long[] cells,
    @Nullable List<Moment> moments,
    RunMessage.@Nullable Counted counts) {
  public static final Recording EMPTY =
      new Recording(List.of(), List.of(), null, new long[0], null, null);

  /** The figures of all ports in one sample. */
  public record Moment(double timeUs, long[] cells) {}

  /** Something that a user did to a run, or that happened to it. */
  public record RunEvent(double timeUs, String kind, String text) {}
}
