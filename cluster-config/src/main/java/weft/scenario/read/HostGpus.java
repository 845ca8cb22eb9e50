package weft.scenario.read;

import com.google.common.collect.ContiguousSet;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.spec.ClusterSpec;
import weft.topology.Topology;

/** Finds the GPUs of the hosts that a log or a placement names. */
public final class HostGpus {
  private static final Pattern NUMBERED = Pattern.compile("(.*?)(\\d{1,9})");

  private final ClusterSpec cluster;
  private final TargetResolver targets;

  /** On a cluster without names of its own, what all hosts begin with; otherwise empty. */
  private final Optional<String> prefix;

  private final int firstNumber;

  /**
   * On a cluster without names, hosts such as {@code gpu001} are its hosts in order, from 1 unless
   * one of {@code all} has the number 0.
   */
  public HostGpus(ClusterSpec cluster, Collection<String> all) {
    this.cluster = cluster;
    targets = cluster.targets();
    List<Matcher> numbered =
        all.stream()
            .map(NUMBERED::matcher)
            .filter(Matcher::matches)
            .filter(name -> !name.group(1).endsWith("/"))
            .toList();
    prefix =
        numbered.stream()
            .findFirst()
            .map(name -> name.group(1).toLowerCase(Locale.ROOT))
            .filter(any -> cluster.imported().aliases().shown().isEmpty());
    firstNumber = numbered.stream().anyMatch(name -> Integer.parseInt(name.group(2)) == 0) ? 0 : 1;
  }

  /** The GPUs of one host of a cluster. */
  public static int gpusEach(Topology topology) {
    return topology.gpusPerNode() > Topology.LARGEST_SERVER_GPUS
        ? Topology.GPUS_PER_TRAY
        : topology.gpusPerNode();
  }

  /** What the user should know of how the names are read. */
  public Optional<String> note() {
    return prefix.map(
        text ->
            "the cluster has no host names, so "
                + Words.quote(text + firstNumber)
                + " is taken as its first host, and the others follow by their numbers");
  }

  public boolean has(String host) {
    try {
      return !of(host).isEmpty();
    } catch (BadValueException e) {
      return false;
    }
  }

  /** Throws {@link BadValueException} for a host that the cluster lacks. */
  public List<Integer> of(String host) {
    Topology topology = cluster.topology();
    Matcher name = NUMBERED.matcher(host.toLowerCase(Locale.ROOT));
    if (name.matches() && prefix.equals(Optional.of(name.group(1)))) {
      long first = (long) (Integer.parseInt(name.group(2)) - firstNumber) * gpusEach(topology);
      if (first >= topology.gpus()) {
        throw new BadValueException(
            "the cluster has no host "
                + Words.quote(host)
                + ", as it has only "
                + Words.count(count(topology))
                + "; raise cluster.gpus");
      }
      return ContiguousSet.closedOpen(
              (int) first, (int) Math.min(topology.gpus(), first + gpusEach(topology)))
          .asList();
    }
    if (cluster.imported().aliases().shown().isEmpty() && !host.contains("/")) {
      throw new BadValueException(
          "the cluster has no host "
              + Words.quote(host)
              + "; give it its names with cluster.file, or number all hosts under one prefix, as in"
              + " gpu[001-016]");
    }
    List<Integer> gpus = targets.devices(host);
    if (gpus.get(0) >= topology.gpus()) {
      throw new BadValueException(Words.quote(host) + " is a switch, and no host");
    }
    return gpus;
  }

  /** The hosts of a cluster. The last may have fewer GPUs. */
  static int count(Topology topology) {
    return (topology.gpus() - 1) / gpusEach(topology) + 1;
  }
}
