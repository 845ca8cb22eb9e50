# Build from the project's root: docker build -f deploy/Dockerfile -t weft .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN ./weft --version

FROM eclipse-temurin:17-jre
COPY --from=build /src/target/launcher/lib /opt/weft/lib
COPY examples /opt/weft/examples
RUN useradd --uid 10001 weft && install -d -o weft /data
USER 10001
WORKDIR /data
EXPOSE 8080 7355
# JDK_JAVA_OPTIONS adds options, such as -Xmx.
ENTRYPOINT ["java", "-XX:+UseParallelGC", "-XX:MaxRAMPercentage=75", "-Dweft.home=/opt/weft", "-cp", "/opt/weft/lib/*", "weft.cli.Weft"]
CMD ["--help"]
