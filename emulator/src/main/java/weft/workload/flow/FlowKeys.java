package weft.workload.flow;

import static weft.settings.Values.choice;
import static weft.settings.Values.number;
import static weft.settings.Values.time;

import weft.scenario.keys.WorkloadKeys;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.traffic.TrafficPattern;
import weft.units.Bytes;
import weft.units.Time;

/** The keys of {@code workload.type = flows}. */
final class FlowKeys {
  static final Schema SCHEMA = new Schema();

  static final Key<TrafficPattern> PATTERN =
      SCHEMA.key("workload.pattern", choice(TrafficPattern.class));
  static final Key<Bytes> SIZE = SCHEMA.include(WorkloadKeys.SIZE);
  static final Key<String> FILE = SCHEMA.include(WorkloadKeys.FILE);
  static final Key<String> FORMAT = SCHEMA.include(WorkloadKeys.FORMAT);
  static final Key<String> DISTRIBUTION =
      SCHEMA.key("workload.distribution", Values.text("a file"));
  static final Key<Double> LOAD = SCHEMA.key("workload.load", number(1e-6, 1));
  static final Key<Time> DURATION = SCHEMA.key("workload.duration", time("1ns", "1d"));

  private FlowKeys() {}
}
