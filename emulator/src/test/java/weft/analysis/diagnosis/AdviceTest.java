package weft.analysis.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;

class AdviceTest {
  @ParameterizedTest
  @EnumSource(Cause.class)
  void itsSettingsCanBeReadAndChangeSomething(Cause cause) {
    for (String keys :
        List.of(
            "cluster.preset = fat-tree",
            "cluster.preset = tpu-v4, recovery.policy = abort, faults = [{ at = 0, type = gpu-down,"
                + " target = gpu/1 }]",
            "cluster.preset = colossus, network { congestion-control = hpcc, pfc.watchdog = on },"
                + " recovery { policy = shrink, retransmission = selective-repeat }, faults = [{ at"
                + " = 0, type = gpu-down, target = gpu/1 }]")) {
      Scenario scenario =
          ScenarioReader.read(
              new ScenarioSource(
                  "test",
                  keys
                      + ", cluster.gpus = 64, workload { type = collective, op = all-reduce, size ="
                      + " 1MiB }",
                  List.of()),
              List.of());
      Advice advice = new Adviser(scenario).against(Blame.on(cause), true);
      assertThat(
              ScenarioReader.read(scenario.source(), advice.settings())
                  .source()
                  .equals(scenario.source()))
          .as(advice.text())
          .isEqualTo(advice.text().isEmpty());
    }
  }
}
