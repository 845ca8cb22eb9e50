package weft.engine.reuse.excerpt;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.core.GroupTraffic;
import weft.workload.placement.Placement;

/** The programs of one operation of an excerpt, on their devices. */
final class ExcerptPrograms {
  private final Topology topology;
  private final GroupTraffic.Extent extent;
  private final List<GroupTraffic> traffic;
  private final List<Placement> placements;
  private final List<List<MemberProgram>> byGroup = new ArrayList<>();
  private final Int2ObjectMap<MemberProgram> byGpu = new Int2ObjectOpenHashMap<>();
  private final Int2IntOpenHashMap groupOfGpu = new Int2IntOpenHashMap();
  private final BitSet running = new BitSet();

  ExcerptPrograms(Topology topology, Excerpt.Rival excerpt, List<GroupTraffic> traffic) {
    this.topology = topology;
    this.extent = excerpt.extent();
    this.traffic = traffic;
    placements = excerpt.groups().stream().map(gpus -> new Placement(topology, gpus)).toList();
    int stride = excerpt.extent().oneRail() ? topology.gpusPerNode() : 1;
    for (List<Integer> gpus : excerpt.groups()) {
      int group = byGroup.size();
      List<MemberProgram> members = new ArrayList<>();
      for (int position = 0; position < gpus.size(); position++) {
        int gpu = gpus.get(position);
        if (gpu % topology.gpusPerNode() == 0) {
          groupOfGpu.put(gpu, group);
        }
        if (position % stride == 0) {
          members.add(programIn(group, false));
          byGpu.put(gpu, members.get(members.size() - 1));
          running.set(gpu);
        }
      }
      byGroup.add(members);
    }
  }

  /** The programs of an operation and then of its rivals, together. */
  static ProgramSource together(List<ExcerptPrograms> all, int gpus, long headStartPs) {
    if (all.size() == 1) {
      return device -> all.get(0).programFor(device).map(RankProgram.class::cast);
    }
    return device -> {
      Map<Integer, MemberProgram> bySlot = new TreeMap<>();
      IntStream.range(0, all.size())
          .forEach(
              slot ->
                  all.get(slot).programFor(device).ifPresent(program -> bySlot.put(slot, program)));
      return Optional.of(new SharedDeviceProgram(bySlot, device < gpus ? headStartPs : 0));
    };
  }

  /** The GPUs that run a program. */
  BitSet gpus() {
    return running;
  }

  /**
   * An NVSwitch reduces for the group of its node's first GPU. Fabric switches reduce only for a
   * whole job.
   */
  Optional<MemberProgram> programFor(int device) {
    if (device < topology.gpus()) {
      return Optional.ofNullable(byGpu.get(device));
    }
    int group =
        topology.kind(device) == DeviceKind.NVSWITCH
            ? groupOfGpu.getOrDefault(topology.homeNode(device) * topology.gpusPerNode(), -1)
            : 0;
    return group < 0 ? Optional.empty() : Optional.of(programIn(group, true));
  }

  double[] takenPs(long startPs) {
    return byGroup.stream()
        .mapToLong(ExcerptPrograms::lastPs)
        .mapToDouble(ps -> ps == Time.NEVER_PS ? Double.POSITIVE_INFINITY : (double) (ps - startPs))
        .toArray();
  }

  double leadPs() {
    return (double)
        byGroup.stream()
            .filter(members -> lastPs(members) != Time.NEVER_PS)
            .mapToLong(members -> lastPs(members) - members.get(0).donePs())
            .min()
            .orElse(0);
  }

  private static long lastPs(List<MemberProgram> members) {
    return members.stream().mapToLong(MemberProgram::donePs).max().orElseThrow();
  }

  private MemberProgram programIn(int group, boolean ofSwitch) {
    return new MemberProgram(
        () -> traffic.get(group).program(ofSwitch, extent),
        placements.get(group),
        traffic.get(group).chunks());
  }
}
