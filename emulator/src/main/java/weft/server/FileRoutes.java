package weft.server;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.function.Uncheck;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.report.HtmlReport;
import weft.output.report.StoredRun;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.LiveRun;
import weft.server.live.RunStatus;

/** The routes that give the files of a run folder. */
record FileRoutes(RunRegistry runs) {
  private static final int MOST_MEBIBYTES = 512;
  private static final Map<String, String> TYPES =
      Map.of(
          "html",
          "text/html",
          "csv",
          "text/csv",
          "json",
          "application/json",
          "svg",
          "image/svg+xml");

  List<Route> routes() {
    return List.of(
        Route.get(RunRoutes.RUN + "/files", call -> Reply.json(filesOf(call).keySet())),
        Route.get(RunRoutes.RUN + "/files/([^/]+)", call -> file(call, call.part(2))),
        Route.get(RunRoutes.RUN + "/report", call -> file(call, HtmlReport.FILE)),
        Route.get(RunRoutes.RUN + "/folder", this::zip));
  }

  private Reply file(RouteCall call, String name) {
    Path file = filesOf(call).get(name);
    if (file == null) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN,
          "run " + call.part(1) + " has no file " + Words.quote(name));
    }
    requireSmall(List.of(file));
    return new Reply(
        200,
        TYPES.getOrDefault(FilenameUtils.getExtension(name), "text/plain") + "; charset=utf-8",
        Uncheck.apply(Files::readAllBytes, file),
        true);
  }

  private Reply zip(RouteCall call) {
    Map<String, Path> files = filesOf(call);
    requireSmall(files.values());
    return zipOf(call.part(1), Maps.transformValues(files, file -> () -> Files.readAllBytes(file)));
  }

  /** A run's resolved scenario, with the files that it names. */
  static Reply zipOf(LiveRun run) {
    ScenarioSource source = run.scenario().source();
    Map<String, IOSupplier<byte[]>> files = new TreeMap<>();
    Lists.asList(
            new TextFile(StoredRun.SCENARIO, source.text()),
            source.files().toArray(TextFile[]::new))
        .forEach(
            file -> files.put(file.name(), () -> file.text().getBytes(StandardCharsets.UTF_8)));
    return zipOf(run.id(), files);
  }

  private static Reply zipOf(String id, Map<String, IOSupplier<byte[]>> files) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, IOSupplier<byte[]>> file : files.entrySet()) {
        zip.putNextEntry(new ZipEntry("run-" + id + "/" + file.getKey()));
        zip.write(file.getValue().get());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Reply(200, "application/zip", bytes.toByteArray(), true);
  }

  private Map<String, Path> filesOf(RouteCall call) {
    RunStatus status = runs.status(call.part(1)).orElseThrow(() -> RunRoutes.unknown(call));
    Path folder =
        runs.folderOf(status.id())
            .orElseThrow(
                () ->
                    new RefusedRequestException(
                        RefusedRequestException.Reason.WRONG_STATE,
                        "run "
                            + status.id()
                            + " is "
                            + status.status()
                            + ", and has no run folder"));
    try (Stream<Path> files = Files.list(folder)) {
      return new TreeMap<>(
          files
              .filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
              .collect(Collectors.toMap(file -> file.getFileName().toString(), file -> file)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void requireSmall(Collection<Path> files) {
    if (files.stream().mapToLong(file -> file.toFile().length()).sum()
        > (long) MOST_MEBIBYTES << 20) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.TOO_LARGE,
          "that is over the limit of "
              + MOST_MEBIBYTES
              + " MiB; copy it from the server's data folder");
    }
  }
}
