package weft.server;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weft.input.TextFile;
import weft.scenario.read.ScenarioSchema;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.metrics.Exporter;

/** The live page with the examples that it offers, and the routes that every member has. */
final class PageRoutes {
  private static final String CHARTS = "META-INF/resources/webjars/uplot/1.6.30/dist/";
  private static final String EDITOR = "META-INF/resources/webjars/codemirror/5.65.20/";

  /** An example is offered if it has a workload, and needs no other file. */
  private static final Pattern HAS_WORKLOAD =
      Pattern.compile("(?ms)^(?=cluster\\b).*^(workload|jobs)\\b");

  private static final Pattern NEEDS_FILE =
      Pattern.compile("(?m)^[^#\\n]*(\\binclude\\b|\\bfile *=)");
  private static final Map<String, String> TYPES =
      Map.of(
          "json",
          "application/json",
          "html",
          "text/html",
          "css",
          "text/css",
          "js",
          "text/javascript",
          "svg",
          "image/svg+xml");

  /** A scenario to start from. */
  record Example(String name, String text) {}

  private PageRoutes() {}

  static List<Route> ofMember(Exporter exporter, Supplier<Optional<String>> problem) {
    return List.of(
        Route.get("/metrics", call -> Reply.text("text/plain; version=0.0.4", exporter.scrape())),
        Route.get(
                "/healthz",
                call ->
                    problem
                        .get()
                        .map(why -> Reply.json(503, new Reply.Failure(why)))
                        .orElseGet(() -> Reply.text("text/plain", "ok\n")))
            .opened());
  }

  static List<Route> ofPage() {
    return List.of(
        Route.get("/", call -> resource("weft/page/index", "html")).opened(),
        Route.get(
                "/page/([a-z-]+)\\.(css|js|json|svg)",
                call -> resource("weft/page/" + call.part(1), call.part(2)))
            .opened(),
        Route.get(
                "/page/(uPlot\\.esm|uPlot\\.min)\\.(css|js)",
                call -> resource(CHARTS + call.part(1), call.part(2)))
            .opened(),
        Route.get(
                "/page/editor/(lib/codemirror|addon/hint/show-hint|addon/mode/simple)\\.(css|js)",
                call -> resource(EDITOR + call.part(1), call.part(2)))
            .opened(),
        Route.get("/api/openapi.json", call -> resource("weft/openapi", "json")),
        Route.get(
            "/api/keys",
            call -> Reply.json(Maps.toMap(ScenarioSchema.ALL.paths(), ScenarioSchema.ALL::takes))),
        Route.get("/api/examples", call -> Reply.json(examples())));
  }

  private static Reply resource(String stem, String extension) {
    try (InputStream in = PageRoutes.class.getResourceAsStream("/" + stem + "." + extension)) {
      if (in == null) {
        throw new RefusedRequestException(
            RefusedRequestException.Reason.UNKNOWN, "the page has no such file");
      }
      return new Reply(200, TYPES.get(extension) + "; charset=utf-8", in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Example> examples() {
    String home = System.getProperty("weft.home");
    if (home == null || !Files.isDirectory(Path.of(home, "examples"))) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(Path.of(home, "examples"))) {
      return files
          .filter(file -> file.toString().endsWith(".conf"))
          .sorted()
          .map(file -> new Example(file.getFileName().toString(), TextFile.read(file, 1).text()))
          .filter(
              example ->
                  HAS_WORKLOAD.matcher(example.text).find()
                      && !NEEDS_FILE.matcher(example.text).find())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
