package weft.server;

import com.google.common.base.Suppliers;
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
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOStream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.report.DraftFolder;
import weft.output.report.RunFolder;
import weft.output.report.StoredRun;
import weft.output.text.Json;
import weft.runtime.membership.Membership;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.scenario.spec.Submission;
import weft.server.http.RefusedRequestException;
import weft.server.http.TokenFiles;
import weft.server.live.Journal;
import weft.server.live.LiveRun;
import weft.server.live.Receipt;
import weft.server.live.Recording;
import weft.server.live.RunStatus;

/**
 * A server's data folder. A run with a result is a run folder under its id; the rest of its state
 * is in {@code .weft}. Every file is written atomically and flushed to the disk, so a kill loses
 * nothing that a client was told.
 */
final class RunStore {
  private static final String STATE = ".weft";
  private static final String STATUS = ".status.json";
  private static final String SOURCE = ".source.json";
  private static final String SUBMISSION = ".submission.json.gz";
  private static final String RECEIPTS = ".receipts.json";
  private static final String RECORDING = ".recording.json.gz";
  private static final String RESULT = ".result.json";
  private static final String SAVE = ".save.gz";

  /** All that is left of a deleted run. It keeps the id from being given out again. */
  private static final String DELETED = ".deleted";

  private static final Pattern ID = Pattern.compile("(\\d{1,15})(\\..*)?");
  private static final int PROBE_BYTES = 64 << 10;

  private final Path data;
  private final Path state;

  /** Kept, so that the lock lasts as long as the server. */
  private final FileChannel lock;

  private volatile @Nullable String problem;

  /** An unfinished run's scenario, with the receipts for the requests that made it so. */
  private record Draft(
      String name, String text, List<TextFile> files, @Nullable List<Receipt> receipts) {}

  private record EarlyResult(String scenario, Result result) {}

  RunStore(Path data) {
    this.data = data;
    this.state = data.resolve(STATE);
    try {
      Files.createDirectories(state);
      lock =
          FileChannel.open(
              state.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        throw new BadInputException(
            "--data " + data, "another server is using this folder; stop it, or name another");
      }
      removeDrafts();
    } catch (IOException e) {
      throw unwritable(data);
    }
  }

  /** The token stays the same over restarts, so that pages and workers go on working. */
  static String tokenOf(Path data) {
    try {
      return TokenFiles.keptIn(data.resolve(STATE).resolve("token"), Membership::newSecret);
    } catch (IOException e) {
      throw unwritable(data);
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

  /** Why the last write failed; empty once the folder takes files again. */
  Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  /**
   * Tries a small write, so that a full disk is known before a run needs it, and room as soon as
   * there is some.
   */
  void probe() {
    try {
      if (problem != null || Files.getFileStore(state).getUsableSpace() < PROBE_BYTES) {
        write("probe", "0".repeat(PROBE_BYTES));
        Files.delete(state.resolve("probe"));
        problem = null;
      }
    } catch (IOException | RefusedRequestException e) {
      problem = Objects.requireNonNullElse(problem, "the data folder cannot be read");
    }
  }

  /**
   * A run's status. If the server stopped between its folder and its last status, the result says
   * how it ended.
   */
  Optional<RunStatus> status(String id) {
    if (Files.exists(state.resolve(id + DELETED))) {
      removeFilesOf(id);
      return Optional.empty();
    }
    return Optional.of(state.resolve(id + STATUS))
        .filter(Files::exists)
        .map(file -> read(file, RunStatus.class))
        .map(
            status ->
                status.digest() == null && hasFolder(id) ? status.endedWith(result(id)) : status);
  }

  boolean hasFolder(String id) {
    return Files.exists(data.resolve(id).resolve(StoredRun.SCENARIO));
  }

  boolean hasSource(String id) {
    return Files.exists(state.resolve(id + SOURCE));
  }

  Path studiesFolder() {
    return state.resolve("studies");
  }

  Path folderOf(String id) {
    return data.resolve(id);
  }

  List<Receipt> receipts(String id) {
    return hasSource(id)
        ? Objects.requireNonNullElse(draft(id).receipts, List.of())
        : Optional.of(state.resolve(id + RECEIPTS))
            .filter(Files::exists)
            .map(file -> List.of(read(file, Receipt[].class)))
            .orElse(List.of());
  }

  /** A run as it was stored. Its result is read only when it is asked for. */
  LiveRun open(RunStatus status) {
    String id = status.id();
    Path recording = state.resolve(id + RECORDING);
    LiveRun run =
        new LiveRun(
            status,
            scenario(id),
            () ->
                status.over() && Files.exists(recording)
                    ? read(recording, Recording.class)
                    : Recording.EMPTY,
            receipts(id),
            journalOf(id));
    if (hasFolder(id)) {
      run.readResultFrom(Suppliers.memoize(() -> result(id)));
    }
    return run;
  }

  Journal journalOf(String id) {
    return new Journal() {
      @Override
      public void keep(ScenarioSource source) {
        keep(source, List.of());
      }

      @Override
      public void keep(ScenarioSource source, List<Receipt> receipts) {
        write(id + SOURCE, new Draft(source.name(), source.text(), source.files(), receipts));
      }

      @Override
      public void keep(RunStatus status) {
        write(id + STATUS, status);
      }
    };
  }

  void keepSubmission(String id, Submission sent) {
    write(id + SUBMISSION, sent);
  }

  Optional<Submission> submission(String id) {
    return Optional.of(state.resolve(id + SUBMISSION))
        .filter(Files::exists)
        .map(file -> read(file, Submission.class));
  }

  SaveKeeper keeper(String id) {
    return new SaveKeeper(state.resolve(id + SAVE));
  }

  /** Keeps a result, with the scenario that it is of, until the run folder is there. */
  void keepResult(LiveRun run, Result result) {
    write(run.id() + RESULT, new EarlyResult(run.scenario().source().text(), result));
  }

  /** A run whose server stopped between its result and its folder gets a folder without tables. */
  RunStatus withRescuedResult(RunStatus status, Consumer<String> warnings) {
    String id = status.id();
    if (hasFolder(id) || !Files.exists(state.resolve(id + RESULT))) {
      return status;
    }
    EarlyResult early = read(state.resolve(id + RESULT), EarlyResult.class);
    Draft draft = draft(id);
    write(id + RECEIPTS, receipts(id));
    new RunFolder(folderOf(id))
        .write(
            new ScenarioSource(draft.name, early.scenario, draft.files),
            early.result,
            Map.of(),
            warnings);
    warnings.accept(
        "run " + id + " had its result when the server stopped, and its folder has no tables");
    RunStatus ended = status.endedWith(early.result);
    write(id + STATUS, ended);
    return ended;
  }

  /** It can be called again after a failure. */
  void save(LiveRun run, FinishedRun finished, Result result, Consumer<String> warnings) {
    String id = run.id();
    if (hasFolder(id)) {
      return;
    }
    write(id + RECORDING, run.telemetry().recording());
    if (!run.injections().receipts().isEmpty()) {
      write(id + RECEIPTS, run.injections().receipts());
    }
    try {
      new RunFolder(data.resolve(id)).write(finished, result, warnings);
      try (Stream<Path> files = Files.list(data.resolve(id))) {
        IOStream.adapt(files).forEach(RunStore::flush);
      }
      flush(data);
    } catch (BadInputException | IOException | UncheckedIOException e) {
      throw noRoom(e);
    }
  }

  /** Removes what only an unfinished run needs. */
  void tidy(String id) {
    keeper(id).discard();
    if (hasFolder(id)) {
      Stream.of(SOURCE, RESULT)
          .forEach(kind -> FileUtils.deleteQuietly(state.resolve(id + kind).toFile()));
    }
  }

  /** A rename marks it as deleted, which needs no room. */
  void delete(String id) {
    try {
      Path mark = state.resolve(id + DELETED);
      Files.move(state.resolve(id + STATUS), mark, StandardCopyOption.ATOMIC_MOVE);
      flush(state);
      Files.write(mark, new byte[0]);
    } catch (IOException e) {
      throw noRoom(e);
    }
    removeFilesOf(id);
  }

  /** Also undoes a submission that could be stored only in part. */
  void removeFilesOf(String id) {
    FileUtils.deleteQuietly(data.resolve(id).toFile());
    Stream.of(SOURCE, SUBMISSION, RECEIPTS, RECORDING, SAVE, RESULT)
        .forEach(kind -> FileUtils.deleteQuietly(state.resolve(id + kind).toFile()));
  }

  private Scenario scenario(String id) {
    try {
      if (hasFolder(id)) {
        return ScenarioReader.read(data.resolve(id).resolve(StoredRun.SCENARIO), List.of());
      }
      Draft draft = draft(id);
      return ScenarioReader.read(
          new ScenarioSource(draft.name, draft.text, draft.files), List.of());
    } catch (BadInputException e) {
      throw damaged(String.valueOf(e.getMessage()));
    }
  }

  private Draft draft(String id) {
    return read(state.resolve(id + SOURCE), Draft.class);
  }

  private Result result(String id) {
    try {
      return StoredRun.open(data.resolve(id)).result();
    } catch (BadInputException e) {
      throw damaged(String.valueOf(e.getMessage()));
    }
  }

  private void removeDrafts() throws IOException {
    DraftFolder.removeAbandoned(data);
    try (Stream<Path> files = Files.list(state)) {
      files
          .filter(path -> path.getFileName().toString().startsWith("."))
          .forEach(path -> FileUtils.deleteQuietly(path.toFile()));
    }
  }

  private void write(String name, Object value) {
    Path draft = state.resolve("." + name);
    try {
      try (OutputStream file = Files.newOutputStream(draft);
          OutputStream out = name.endsWith(".gz") ? new GZIPOutputStream(file) : file) {
        Json.write(value, out);
      }
      flush(draft);
      Files.move(draft, state.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      flush(state);
    } catch (IOException e) {
      FileUtils.deleteQuietly(draft.toFile());
      throw noRoom(e);
    }
  }

  private static void flush(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  private RefusedRequestException noRoom(Exception cause) {
    String why =
        "the data folder takes no more files ("
            + String.valueOf(cause.getMessage()).replaceFirst("(?s).*: ", "")
            + ")";
    problem = why;
    return new RefusedRequestException(
        RefusedRequestException.Reason.NO_ROOM,
        why + "; nothing was changed. Free some of its disk, or delete runs");
  }

  private static RefusedRequestException damaged(String what) {
    return new RefusedRequestException(
        RefusedRequestException.Reason.DAMAGED, "a file of the server's is damaged: " + what);
  }

  private static <T> T read(Path path, Class<T> type) {
    try (InputStream file = Files.newInputStream(path);
        InputStream in = path.toString().endsWith(".gz") ? new GZIPInputStream(file) : file) {
      return Objects.requireNonNull(
          Json.read(new String(in.readAllBytes(), StandardCharsets.UTF_8), type));
    } catch (IOException e) {
      throw damaged(path + "; restore it, or delete the run");
    }
  }

  private static BadInputException unwritable(Path data) {
    return new BadInputException("--data " + data, "this is not a folder that can be written to");
  }
}
