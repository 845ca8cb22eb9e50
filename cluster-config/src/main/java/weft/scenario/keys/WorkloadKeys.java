package weft.scenario.keys;

import static weft.settings.Values.oneOf;
import static weft.settings.Values.size;

import java.util.List;
import weft.settings.Key;
import weft.settings.Values;
import weft.units.Bytes;

/**
 * The keys of the {@code workload} block that several kinds of workload take. Each kind includes
 * those that it reads in its own schema.
 */
public final class WorkloadKeys {

  public static final Key<Bytes> SIZE = new Key<>("workload.size", size("1", "1TiB"));
  public static final Key<String> THEN =
      new Key<>("workload.then", Values.text("a list of blocks"));
  public static final Key<String> FILE = new Key<>("workload.file", Values.text("a file"));
  public static final Key<String> FORMAT =
      new Key<>(
          "workload.format", oneOf(List.of("htsim", "hpcc", "csv", "chakra", "aicb", "goal")));

  private WorkloadKeys() {}
}
