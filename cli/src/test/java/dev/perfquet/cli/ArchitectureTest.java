package dev.perfquet.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.File;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES = new ClassFileImporter().importPackages("dev.perfquet");

  private static void forbid(String from, String... to) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(to)
        .check(CLASSES);
  }

  @Test
  void collectorAndAnalyzerNeverDependOnEachOther() {
    forbid("dev.perfquet.recorder..", "dev.perfquet.analyzer..", "dev.perfquet.reports..");
    forbid("dev.perfquet.analyzer..", "dev.perfquet.recorder..", "dev.perfquet.reports..");
  }

  @Test
  void formatsDependsOnNoOtherModule() {
    forbid(
        "dev.perfquet.formats..",
        "dev.perfquet.recorder..",
        "dev.perfquet.analyzer..",
        "dev.perfquet.reports..",
        "dev.perfquet.cli..");
  }

  @Test
  void analyzerReachesTheHostOnlyThroughTheStore() {
    forbid("dev.perfquet.analyzer..", "java.lang.foreign..", "java.net..", "java.nio.channels..");
    noClasses()
        .that()
        .resideInAPackage("dev.perfquet.analyzer..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Files.class, File.class, ProcessBuilder.class)
        .check(CLASSES);
  }
}
