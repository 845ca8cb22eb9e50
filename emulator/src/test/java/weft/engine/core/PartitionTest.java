package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.engine.plan.RunPlan;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;
import weft.topology.Medium;
import weft.topology.Topology;

class PartitionTest {
  @ParameterizedTest
  @CsvSource({
    "superpod-h100, 256, 3",
    "gb200-nvl72, 288, 4",
    "colossus, 1024, 7",
    "fat-tree, 128, 2"
  })
  void noScaleUpLinkIsCutAndEachDeviceHasOnePlace(String preset, int gpus, int shards) {
    RunPlan plan = plan(preset, gpus);
    Topology topology = plan.topology();
    Partition partition = new Partition(plan, shards);

    for (int device = 0; device < topology.devices(); device++) {
      int shard = partition.shardOf(device);
      assertThat(topology.links(device).filter(link -> link.medium() == Medium.NVLINK))
          .allMatch(link -> partition.shardOf(link.peer()) == shard);
    }
    assertThat(
            IntStream.range(0, topology.devices())
                .mapToObj(
                    device ->
                        List.of(
                            partition.shardOf(device),
                            partition.isFabricSwitch(device),
                            partition.indexOf(device))))
        .doesNotHaveDuplicates();
  }

  @Test
  void shardsGetEqualSharesOfAnyLargePartOfTheCluster() {
    Partition partition = new Partition(plan("fat-tree", 1024), 4);

    for (int shard = 0; shard < 4; shard++) {
      assertThat(IntStream.of(partition.devicesOf(shard)).filter(device -> device < 512))
          .hasSize(128);
    }
  }

  @Test
  void aGpuStaysWithItsLeaf() {
    RunPlan plan = plan("fat-tree", 1024);
    Partition partition = new Partition(plan, 4);

    assertThat(IntStream.range(0, 1024))
        .allMatch(
            gpu ->
                partition.shardOf(gpu)
                    == partition.shardOf(plan.topology().plugged(gpu, 0).peer()));
  }

  private static RunPlan plan(String preset, int gpus) {
    String text =
        "cluster { preset = %s, gpus = %d }, workload { type = flows, pattern = permutation, size = 1 }"
            .formatted(preset, gpus);
    return RunPlan.of(ScenarioReader.read(new ScenarioSource("test", text, List.of()), List.of()));
  }
}
