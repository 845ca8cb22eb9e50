package weft.formats.traffic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.traffic.Flow;
import weft.traffic.Traffic;
import weft.traffic.TrafficPattern;
import weft.traffic.Trigger;

class HtsimFlowReaderTest {
  private static final String CLEAN =
      """
      Nodes 4
      Connections 3
      Triggers 1
      0->1 id 1 start 0 size 1000 send_done_trigger 7
      2->3 size 2000 start 1.5e6 recv_done_trigger 7 prio 5
      1->0 id 3 trigger 7 size 3000
      trigger id 7 barrier count 2
      """;

  private final List<String> warnings = new ArrayList<>();

  @Test
  void pairsComeInAnyOrderAndStartIsInPicoseconds() {
    Traffic traffic = read(CLEAN);
    assertThat(flows(traffic))
        .containsExactly(
            new Flow(0, 0, 1, 1000, 2_000_000, 0, -1, 0, -1),
            new Flow(1, 2, 3, 2000, 5, 1_500_000, -1, -1, 0),
            new Flow(2, 1, 0, 3000, 2_000_000, 0, 0, -1, -1));
    assertThat(traffic.triggers())
        .containsExactly(new Trigger(Trigger.Kind.BARRIER, 2, List.of(traffic.flow(2))));
  }

  @Test
  void aFileAsPeopleSaveItReadsAsTheCleanOne() {
    List<String> variants =
        List.of(
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace(" ", "\t"),
            CLEAN.toUpperCase(Locale.ROOT),
            CLEAN.replace("\n", " \n\n"),
            CLEAN.replace("->", " -> "),
            CLEAN.replace(" ", "\u00a0"),
            CLEAN.strip(),
            "# note\n" + CLEAN,
            "Trigger test, June\n" + CLEAN);
    assertThat(variants)
        .allSatisfy(text -> assertThat(flows(read(text))).isEqualTo(flows(read(CLEAN))));
    assertThat(warnings).containsExactly("t.cm:1: skipped \"Trigger test, June\" as a title");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "2->3 | 2->9 | t.cm:5: there is no gpu/9: the cluster has gpu/0 to gpu/7",
        "2->3 | 2->5 | t.cm:5: there is no node 5",
        "2->3 | 2->2 | t.cm:5: gpu/2 sends to itself",
        "size 2000 | sise 2000 | did you mean \"size\"?",
        "size 2000 | size 2,000 | t.cm:5: size: \"2,000\" is not a number",
        "size 2000 | size 2.000 | is not a whole number",
        "size 3000 | size | t.cm:6: size has no value",
        "start 0 | '' | t.cm:4: a flow needs either",
        "Connections 3 | Connections 4 | t.cm:2: the header says 4 connections but the file has 3",
        "trigger id 7 | trigger id 8 | t.cm:4: trigger 7 is not defined",
        "count 2 | count 3 | t.cm:6: this flow would never start"
      })
  void aFaultyFileIsRefusedWithItsLine(String good, String bad, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(good, bad)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  @Property(tries = 50, seed = "1")
  void aPermutationReachesEveryGpuOnceAndNeverItself(
      @ForAll @IntRange(min = 2, max = 200) int gpus, @ForAll long seed) {
    List<Flow> flows = flows(TrafficPattern.PERMUTATION.among(gpus, 1, seed));
    assertThat(flows)
        .hasSize(gpus)
        .noneMatch(flow -> flow.src() == flow.dst())
        .extracting(Flow::dst)
        .doesNotHaveDuplicates();
  }

  private Traffic read(String text) {
    return HtsimFlowReader.read(
        new TextFile("t.cm", text), 8, warnings::add, (spine, uplink) -> {});
  }

  private static List<Flow> flows(Traffic traffic) {
    return LongStream.range(0, traffic.flowCount()).mapToObj(traffic::flow).toList();
  }
}
