package weft.topology;

import weft.units.Bandwidth;
import weft.units.Time;

/** What a file says of one link. The latency includes that of the switch at its end. */
public record LinkSpec(Bandwidth speed, Time latency) {}
