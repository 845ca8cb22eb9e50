package weft.server;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.input.BadInputException;
import weft.output.report.RunFolder;
import weft.output.text.Json;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.server.live.LiveRun;
import weft.server.live.Recording;
import weft.server.live.RunStatus;

/**
 * A server's data folder. A run with a result is a run folder under its id; the rest of its state
 * is in {@code .weft}. Every file is written atomically, so a kill loses nothing that a client was
 * told.
 */
final class RunStore {
  private static final String STATUS = ".status.json";
  private static final String SOURCE = ".source.json";
  private static final String RECORDING = ".recording.json.gz";
  private static final String SAVE = ".save.gz";
  private static final Pattern ID = Pattern.compile("(\\d{1,15})(\\..*)?");

  private final Path data;
  private final Path state;

  /** Kept, so that the lock lasts as long as the server. */
  private final FileChannel lock;

  RunStore(Path data) {
    this.data = data;
    this.state = data.resolve(".weft");
    try {
      Files.createDirectories(state);
      lock =
          FileChannel.open(
              state.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        throw new BadInputException(
            "--data " + data, "another server is using this folder; stop it, or name another");
      }
    } catch (IOException e) {
      throw new BadInputException("--data " + data, "this is not a folder that can be written to");
    }
  }

  /** Every id in use, in order, with any folder that only looks like one. */
  List<Long> ids() {
    try (Stream<Path> folders = Files.list(data);
        Stream<Path> files = Files.list(state)) {
      return Stream.concat(folders, files)
          .map(path -> ID.matcher(path.getFileName().toString()))
          .filter(Matcher::matches)
          .map(name -> Long.valueOf(name.group(1)))
          .distinct()
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Optional<RunStatus> status(String id) {
    Path file = state.resolve(id + STATUS);
    return Files.exists(file) ? Optional.of(read(file, RunStatus.class)) : Optional.empty();
  }

  boolean hasFolder(String id) {
    return Files.exists(data.resolve(id).resolve("result.json"));
  }

  boolean hasSource(String id) {
    return Files.exists(state.resolve(id + SOURCE));
  }

  Scenario scenario(String id) {
    return hasFolder(id)
        ? ScenarioReader.read(data.resolve(id).resolve("scenario.conf"), List.of())
        : ScenarioReader.read(read(state.resolve(id + SOURCE), ScenarioSource.class), List.of());
  }

  /** A run that is over. */
  LiveRun open(RunStatus status) {
    String id = status.id();
    Path recording = state.resolve(id + RECORDING);
    return new LiveRun(
        status,
        scenario(id),
        Files.exists(recording) ? read(recording, Recording.class) : Recording.EMPTY,
        hasFolder(id) ? read(data.resolve(id).resolve("result.json"), Result.class) : null,
        source -> {});
  }

  SaveKeeper keeper(String id) {
    return new SaveKeeper(state.resolve(id + SAVE));
  }

  void save(RunStatus status) {
    write(status.id() + STATUS, status);
  }

  void save(String id, ScenarioSource source) {
    write(id + SOURCE, source);
  }

  /** The run folder comes last: until it is there, a restart runs the run again. */
  void save(LiveRun run, FinishedRun finished, Result result) {
    write(run.id() + RECORDING, run.telemetry().recording());
    save(run.statusWith(result));
    new RunFolder(data.resolve(run.id())).write(finished, result);
    try {
      Files.delete(state.resolve(run.id() + SOURCE));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void write(String name, Object value) {
    Path draft = state.resolve("." + name);
    try {
      try (OutputStream file = Files.newOutputStream(draft);
          OutputStream out = name.endsWith(".gz") ? new GZIPOutputStream(file) : file) {
        out.write(Json.compact(value).getBytes(StandardCharsets.UTF_8));
      }
      Files.move(draft, state.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T> T read(Path path, Class<T> type) {
    try (InputStream file = Files.newInputStream(path);
        InputStream in = path.toString().endsWith(".gz") ? new GZIPInputStream(file) : file) {
      return Json.read(new String(in.readAllBytes(), StandardCharsets.UTF_8), type);
    } catch (IOException e) {
      throw new BadInputException(path.toString(), "the file is damaged or unreadable");
    }
  }
}
