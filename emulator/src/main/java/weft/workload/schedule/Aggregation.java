package weft.workload.schedule;

import weft.units.Bytes;
import weft.units.Time;

/**
 * The resources of a fabric switch for in-network reduction.
 *
 * @param slots how many sums can be under way at once
 * @param packetBytes the payload of a packet that it can sum
 */
public record Aggregation(int slots, Bytes slotSize, int packetBytes, Time latency) {}
