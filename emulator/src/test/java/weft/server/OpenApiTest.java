package weft.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CaseFormat;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import weft.scenario.spec.Submission;
import weft.server.live.FaultView;
import weft.server.live.RunStatus;
import weft.server.metrics.Exporter;

class OpenApiTest {
  private static final Pattern OF_THE_PAGE =
      Pattern.compile(
          "\\w+ (/page/.*|/api/(examples|keys|check|block|compare)|.*/(live|map|view).*)");

  @Test
  void itDescribesEveryRouteThatIsNotThePagesOwn() throws IOException {
    Stream<String> served =
        Server.routes(
                new SingleRun(null),
                new Exporter(List.of()),
                Optional::empty,
                SingleRun.clusterRoutes(false))
            .stream()
            .map(
                route ->
                    route.method() + " " + route.path().pattern().replaceAll("\\([^)]*\\)", "{}"));
    Stream<String> described =
        description()
            .get("paths")
            .propertyStream()
            .flatMap(
                path ->
                    path.getValue()
                        .propertyStream()
                        .map(
                            method ->
                                method.getKey().toUpperCase(Locale.ROOT)
                                    + " "
                                    + path.getKey().replaceAll("\\{\\w+}", "{}")));
    assertThat(described)
        .containsExactlyInAnyOrderElementsOf(
            served.filter(OF_THE_PAGE.asMatchPredicate().negate()).toList());
  }

  @Test
  void itsSchemasHaveTheFieldsOfTheAnswers() throws IOException {
    JsonNode schemas = description().at("/components/schemas");
    Map.of(
            "Run",
            RunStatus.class,
            "Fault",
            FaultView.class,
            "Accepted",
            RunRoutes.Accepted.class,
            "Submission",
            Submission.class)
        .forEach(
            (name, type) ->
                assertThat(schemas.get(name).get("properties").fieldNames())
                    .toIterable()
                    .containsExactlyElementsOf(
                        Stream.of(type.getRecordComponents())
                            .map(
                                field ->
                                    CaseFormat.LOWER_CAMEL.to(
                                        CaseFormat.LOWER_UNDERSCORE, field.getName()))
                            .toList()));
  }

  private static JsonNode description() throws IOException {
    return new ObjectMapper().readTree(IOUtils.resourceToByteArray("/weft/openapi.json"));
  }
}
