package weft.engine.core;

import java.util.List;
import weft.event.TrafficCounters;

/**
 * One shard at one emulated time.
 *
 * @param finished the sum over its ranks of the repetitions or flows that they have finished
 * @param finishedSeconds the sum of the times at which they last finished one
 * @param busyGpus the sum over its GPUs of the recent utilisation of their busiest link
 * @param cells a {@link PortFigure} for each port of each of the {@code devices}, plugged in or not
 */
public record ShardSample(
    long nowPs,
    TrafficCounters counters,
    long finished,
    double finishedSeconds,
    double busyGpus,
    List<TierLoad> tiers,
    int[] devices,
    long[] cells) {}
