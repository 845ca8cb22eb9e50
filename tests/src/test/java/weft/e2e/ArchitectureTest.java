package weft.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import weft.e2e.support.Runs;
import weft.runtime.control.Member;
import weft.runtime.control.Run;
import weft.runtime.control.RunRequest;
import weft.scenario.read.WorkloadReader;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.WorkloadSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadReport;

/** Holds the code to the layers that the manual draws. */
@Tag("quick")
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(
              location -> !location.matches(Pattern.compile(".*(/e2e/|test-classes).*")))
          .importPackages("weft");

  /** Each module's packages, lowest first. A package may use only those before it. */
  private static final List<String> CLUSTER_CONFIG =
      List.of(
          "input",
          "units",
          "settings",
          "topology",
          "topology.listed",
          "traffic",
          "trace",
          "fault",
          "formats.cluster",
          "formats.traffic",
          "formats.trace",
          "formats.launch",
          "formats.state",
          "formats.log",
          "catalogue",
          "scenario.spec",
          "scenario.keys",
          "scenario.read",
          "inventory");

  private static final List<String> ACTORS_HARDWARE =
      List.of("event", "program", "port", "routing", "congestion", "loss", "transport", "device");
  private static final List<String> EMULATOR =
      List.of(
          "workload.progress",
          "workload.schedule",
          "workload.alltoall",
          "workload.algorithm",
          "workload.nccl",
          "workload.placement",
          "workload.core",
          "workload.collective",
          "workload.flow",
          "workload.trace",
          "workload.model",
          "workload.expert",
          "workload.training",
          "workload.serving",
          "workload.job",
          "engine.plan",
          "engine.recovery",
          "engine.path",
          "engine.core",
          "engine.reuse.route",
          "engine.reuse.sharing",
          "engine.reuse.excerpt",
          "engine.reuse.timing",
          "engine.reuse.booking",
          "engine.reuse.replay",
          "engine.reuse.skipping",
          "engine.reuse",
          "runtime.exchange",
          "runtime.membership",
          "runtime.shard",
          "runtime.control",
          "analysis.result",
          "analysis.diagnosis",
          "analysis.energy",
          "analysis.run",
          "output.chart",
          "output.drawing",
          "output.text",
          "output.report",
          "experiment.run",
          "experiment.calibration",
          "experiment.weakest",
          "experiment.campaign",
          "experiment.sweep",
          "experiment.layout",
          "experiment.study",
          "server.http",
          "server.live",
          "server.metrics",
          "server",
          "api",
          "extension",
          "cli.shared",
          "cli");
  private static final List<String> LAYERS =
      Stream.of(CLUSTER_CONFIG, ACTORS_HARDWARE, EMULATOR, List.of("validation", "bench"))
          .flatMap(List::stream)
          .map(name -> "weft." + name)
          .toList();

  private static final String[] WORKLOAD_KINDS =
      WorkloadReaders.ALL.stream()
          .map(kind -> kind.getClass().getPackageName())
          .toArray(String[]::new);

  @Test
  void everyPackageUsesOnlyThoseBelowIt() {
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
        .containsExactlyInAnyOrderElementsOf(LAYERS);
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(
                    use ->
                        LAYERS.indexOf(use.getTargetClass().getPackageName())
                            > LAYERS.indexOf(use.getOriginClass().getPackageName())))
        .isEmpty();
  }

  @Test
  void packagesAreFewAndSmall() throws IOException {
    assertThat(EMULATOR.stream().map(name -> name.replaceFirst("\\..*", "")).distinct())
        .hasSizeLessThanOrEqualTo(10);
    for (String module : List.of("cluster-config", "actors-hardware", "emulator", "tests")) {
      try (Stream<Path> files = Files.walk(Runs.ROOT.resolve(module + "/src"))) {
        assertThat(
                files
                    .filter(file -> file.toString().endsWith(".java"))
                    .collect(Collectors.groupingBy(Path::getParent, Collectors.counting())))
            .allSatisfy(
                (folder, count) -> assertThat(count).as("%s", folder).isLessThanOrEqualTo(25));
      }
    }
  }

  @Test
  void noTwoTopLevelClassesShareAName() {
    assertThat(
            CLASSES.stream()
                .filter(JavaClass::isTopLevelClass)
                .map(JavaClass::getSimpleName)
                .filter(name -> !name.equals("package-info")))
        .doesNotHaveDuplicates();
  }

  @Test
  void nothingAsksWhichKindAWorkloadIs() {
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getInstanceofChecks().stream())
                .filter(
                    check ->
                        Stream.of(
                                Workload.class,
                                WorkloadSpec.class,
                                WorkloadReport.class,
                                WorkloadReader.class)
                            .anyMatch(check.getRawType()::isAssignableTo)))
        .isEmpty();
    // Only the tools that stand in for nccl-tests name a kind: they build collectives themselves.
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "weft.workload..", "weft.experiment.calibration", "weft.validation", "weft.bench")
        .and()
        .doNotHaveSimpleName("NcclCommand")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(WORKLOAD_KINDS)
        .check(CLASSES);
    classes()
        .that()
        .resideInAPackage("weft.workload.job")
        .should()
        .onlyDependOnClassesThat()
        .resideOutsideOfPackages(
            Stream.of(WORKLOAD_KINDS).filter(kind -> !kind.endsWith(".job")).toArray(String[]::new))
        .check(CLASSES);
  }

  @Test
  void httpKnowsNothingOfRuns() {
    noClasses()
        .that()
        .resideInAPackage("weft.server.http")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "weft.workload..",
            "weft.engine..",
            "weft.runtime..",
            "weft.analysis..",
            "weft.experiment..")
        .check(CLASSES);
  }

  @Test
  void analysisAndOutputStartNoRuns() {
    noClasses()
        .that()
        .resideInAnyPackage("weft.analysis..", "weft.output..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Member.class, Run.class, RunRequest.class)
        .check(CLASSES);
  }

  @Test
  void theModelsNeedNoPekko() {
    noClasses()
        .that()
        .resideOutsideOfPackages("weft.engine..", "weft.runtime..", "weft.server..")
        .and()
        .doNotHaveSimpleName("DeviceActor")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.pekko..")
        .check(CLASSES);
  }

  @Test
  void configurationTextIsReadInOnePlace() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "weft.settings",
            "weft.catalogue",
            "weft.scenario.read",
            "weft.runtime..",
            "weft.server.http",
            "weft.server")
        .and()
        .resideOutsideOfPackage("weft.workload.model")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.typesafe.config..")
        .check(CLASSES);
  }

  @Test
  void theModelNeverReadsTheWallClock() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "weft.runtime..",
            "weft.experiment.run",
            "weft.server.live",
            "weft.server",
            "weft.cli..",
            "weft.bench")
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CLASSES);
  }
}
