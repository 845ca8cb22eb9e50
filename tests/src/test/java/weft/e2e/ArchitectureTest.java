package weft.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("/e2e/"))
          .importPackages("weft");
  private static final String[] CONFIG = {
    "weft.input",
    "weft.units",
    "weft.settings",
    "weft.scenario",
    "weft.topology",
    "weft.traffic",
    "weft.imports",
    "weft.trace",
    "weft.training",
    "weft.fault"
  };
  private static final String[] HARDWARE = {
    "weft.event",
    "weft.port",
    "weft.routing",
    "weft.congestion",
    "weft.program",
    "weft.transport",
    "weft.device"
  };
  private static final String[] EMULATOR = {
    "weft.collective",
    "weft.workload",
    "weft.job",
    "weft.plan",
    "weft.engine",
    "weft.rehearsal",
    "weft.cluster",
    "weft.diagnosis",
    "weft.result",
    "weft.report",
    "weft.api",
    "weft.extension",
    "weft.live",
    "weft.nccl",
    "weft.measure",
    "weft.plot",
    "weft.drawing",
    "weft.sweep",
    "weft.campaign",
    "weft.study",
    "weft.metrics",
    "weft.http",
    "weft.server",
    "weft.cli"
  };

  @Test
  void packagesHaveNoCycles() {
    slices().matching("weft.(*)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void modulesDependOnlyDownwards() {
    noClasses()
        .that()
        .resideInAnyPackage(CONFIG)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(HARDWARE)
        .check(CLASSES);
    noClasses()
        .that()
        .resideOutsideOfPackages(EMULATOR)
        .and()
        .resideOutsideOfPackage("weft.bench")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(EMULATOR)
        .check(CLASSES);
  }

  @Test
  void configurationTextIsReadInOnePlace() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "weft.settings", "weft.scenario", "weft.cluster", "weft.http", "weft.server")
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
            "weft.cluster", "weft.result", "weft.live", "weft.server", "weft.cli", "weft.bench")
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CLASSES);
  }
}
