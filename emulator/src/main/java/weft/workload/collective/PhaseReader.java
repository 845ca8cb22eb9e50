package weft.workload.collective;

import java.util.ArrayList;
import java.util.List;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.TopologyReader;
import weft.scenario.read.WorkloadReader;
import weft.scenario.spec.JobPhase;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.topology.Lattice;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.units.Bytes;

/**
 * Reads {@code workload.then}: the collectives that follow the first, each on a shape of its own.
 */
final class PhaseReader {
  static final Schema SCHEMA = new Schema();
  private static final Key<Operation> OP = SCHEMA.key("op", CollectiveKeys.OP.parser());
  private static final Key<Bytes> SIZE = SCHEMA.key("size", CollectiveKeys.SIZE.parser());
  private static final Key<Long> REPEAT = SCHEMA.key("repeat", Values.whole(1, 1_000_000_000));
  private static final Key<List<Integer>> SHAPE = SCHEMA.key("shape", ClusterKeys.A_SHAPE);
  private static final Key<Boolean> TWISTED = SCHEMA.key("twisted", Values.onOrOff());
  private static final int MOST_PHASES = 64;

  private PhaseReader() {}

  /** Every phase, the workload itself being the first. */
  static List<JobPhase> read(Settings settings, CollectiveSpec first, Topology topology) {
    List<JobPhase> phases = new ArrayList<>(List.of(new JobPhase(first, topology.slice())));
    if (!settings.isGiven(CollectiveKeys.THEN)) {
      return phases;
    }
    if (first.repeat().isEmpty()) {
      throw WorkloadReader.refuseLaterPhases(settings);
    }
    for (Settings entry : settings.blocks(CollectiveKeys.THEN, SCHEMA, MOST_PHASES)) {
      entry.addDefault(REPEAT, "1");
      entry.addDefault(SIZE, Long.toString(first.size().count()));
      phases.add(
          new JobPhase(
              first.followedBy(entry.get(OP), entry.get(SIZE), entry.get(REPEAT)),
              phases.get(phases.size() - 1).slice().map(before -> reshaped(entry, before))));
    }
    return phases;
  }

  private static Slice reshaped(Settings entry, Slice before) {
    if (!entry.isGiven(SHAPE) && !entry.isGiven(TWISTED)) {
      return before;
    }
    Lattice lattice = before.lattice().orElseThrow();
    List<Integer> shape = entry.isGiven(SHAPE) ? entry.get(SHAPE) : lattice.shape();
    if (TopologyReader.volume(shape) != TopologyReader.volume(lattice.shape())) {
      throw entry.refuse(
          SHAPE, "a job keeps its chips, so the shape must hold as many as " + lattice);
    }
    return TopologyReader.built(
        entry,
        () -> Slice.of(shape, entry.isGiven(TWISTED) && entry.get(TWISTED), lattice.ranks()),
        SHAPE,
        TWISTED);
  }
}
