<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>weft</groupId>
    <artifactId>weft</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>tests</artifactId>
  <description>End-to-end, multi-JVM and validation tests, and benchmarks</description>

  <properties>
    <excludedGroups>deploy,draws</excludedGroups>
  </properties>

  <dependencies>
    <dependency>
      <groupId>weft</groupId>
      <artifactId>emulator</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- One JVM, so that the engine is compiled once. Many tests mostly wait for a server. -->
          <argLine>-Xms2g -Xmx5g -XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:InlineSmallCode=1000 -XX:FreqInlineSize=120</argLine>
          <environmentVariables>
            <!-- Servers leave their tokens there, and not in the home folder. -->
            <XDG_STATE_HOME>${project.build.directory}/state</XDG_STATE_HOME>
          </environmentVariables>
          <systemPropertyVariables>
            <junit.jupiter.execution.parallel.enabled>true</junit.jupiter.execution.parallel.enabled>
            <junit.jupiter.execution.parallel.mode.classes.default>concurrent</junit.jupiter.execution.parallel.mode.classes.default>
            <junit.jupiter.execution.parallel.config.strategy>fixed</junit.jupiter.execution.parallel.config.strategy>
            <junit.jupiter.execution.parallel.config.fixed.parallelism>3</junit.jupiter.execution.parallel.config.fixed.parallelism>
            <junit.jupiter.execution.parallel.config.fixed.max-pool-size>3</junit.jupiter.execution.parallel.config.fixed.max-pool-size>
            <!-- The longest classes start first, so that none is left to run alone at the end. -->
            <junit.jupiter.testclass.order.default>org.junit.jupiter.api.ClassOrderer$OrderAnnotation</junit.jupiter.testclass.order.default>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- For a quick run: of this module's tests, only those tagged so. -->
    <profile>
      <id>quick</id>
      <properties>
        <groups>quick</groups>
      </properties>
    </profile>
  </profiles>
</project>
