package weft.workload.job;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import weft.input.BadValueException;
import weft.scenario.read.Segments;
import weft.scenario.read.WorkloadReaders;
import weft.settings.Settings;
import weft.workload.placement.FreeGpus;

/** Which GPUs a job asks for. */
sealed interface GpuRequest {
  int count();

  /** Takes them, or throws {@link BadValueException} and takes none. */
  List<Integer> take(FreeGpus free);

  /**
   * Any that a strategy picks.
   *
   * @param width how many of each node, if the job says
   * @param segment how many of each node keep its groups whole, if that is fewer than all
   */
  record Picked(int count, FreeGpus.Strategy strategy, OptionalInt width, OptionalInt segment)
      implements GpuRequest {
    static Picked of(
        Settings entry, int count, FreeGpus.Strategy strategy, OptionalInt width, int gpusPerNode) {
      int segment =
          Segments.gpusFor(
              gpusPerNode,
              WorkloadReaders.ofType(entry).map(kind -> kind.groupSizes(entry)).orElse(List.of()));
      return new Picked(
          count,
          strategy,
          width,
          segment < gpusPerNode && count > segment ? OptionalInt.of(segment) : OptionalInt.empty());
    }

    @Override
    public List<Integer> take(FreeGpus free) {
      if (width.isPresent()) {
        return free.take(count, strategy, width.getAsInt());
      }
      return segment.isPresent() && free.holds(count, segment.getAsInt())
          ? free.take(count, strategy, segment.getAsInt())
          : free.take(count, strategy);
    }
  }

  /** These very GPUs. */
  record Listed(List<Integer> gpus) implements GpuRequest {
    @Override
    public int count() {
      return gpus.size();
    }

    @Override
    public List<Integer> take(FreeGpus free) {
      return free.take(gpus);
    }
  }

  /** An equal share of each of some hosts, or of some nodes. Each is given by its GPUs. */
  record OnHosts(int count, List<List<Integer>> hosts) implements GpuRequest {
    @Override
    public List<Integer> take(FreeGpus free) {
      List<Integer> gpus = new ArrayList<>();
      for (int at = 0; at < hosts.size(); at++) {
        int share = count / hosts.size() + (at < count % hosts.size() ? 1 : 0);
        List<Integer> host = hosts.get(at);
        List<Integer> spare = host.stream().filter(free::isFree).limit(share).toList();
        if (spare.size() < share) {
          throw new BadValueException(
              host.size() < share
                  ? "that is " + share + " GPUs on a host that has " + host.size()
                  : "gpu/"
                      + host.stream().filter(gpu -> !free.isFree(gpu)).findFirst().orElseThrow()
                      + " is taken already, or not in the cluster");
        }
        gpus.addAll(spare);
      }
      return free.take(gpus);
    }
  }
}
