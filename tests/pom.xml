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
    <weft.test.jit>-Xms1g -XX:InlineSmallCode=1000 -XX:FreqInlineSize=120</weft.test.jit>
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
          <!-- Many of these tests mostly wait, for a paced run or a pause. -->
          <forkCount>2</forkCount>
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
