package weft.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import weft.cli.Weft;

/** One call of a command, as a user would make it. */
public record Cli(int status, String out, String err) {
  /** The tests' JVMs live for seconds, most of which the optimising compiler would take. */
  public static final String QUICK_START = " -XX:TieredStopAtLevel=1";

  /** A call that is under way. */
  public record Started(Process process, Path out, Path err) implements AutoCloseable {
    /** Waits for a line on standard error, and returns what the pattern's group matches in it. */
    public String awaitLog(String pattern) throws IOException {
      Needs.soon()
          .failFast(() -> assertThat(process.isAlive()).as(Files.readString(err)).isTrue())
          .until(() -> Pattern.compile(pattern).matcher(Files.readString(err)).find());
      return Pattern.compile(pattern)
          .matcher(Files.readString(err))
          .results()
          .findFirst()
          .orElseThrow()
          .group(1);
    }

    /** As {@code kill -9} does, to it and to all that it started. */
    @Override
    public void close() {
      List<ProcessHandle> all =
          Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
      all.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }

    public Cli await() throws IOException, InterruptedException {
      try {
        assertThat(process.waitFor(4, TimeUnit.MINUTES)).as("the command ends").isTrue();
      } finally {
        process.destroyForcibly();
      }
      return new Cli(process.exitValue(), Files.readString(out), Files.readString(err));
    }
  }

  /** Calls a command in this JVM, with {@code folder} as its working directory. */
  public static Cli weft(Path folder, String arguments) {
    return call(folder, words(arguments));
  }

  /**
   * Runs a line of Bash that calls {@code ./weft}, or an example script that does, and makes those
   * calls in this JVM. All but the last have to succeed, and that one is returned.
   */
  public static Cli inShell(Path folder, String line) throws IOException, InterruptedException {
    Path calls = Files.createTempFile(folder, "calls", ".txt");
    Path recorder =
        Files.writeString(
            folder.resolve("weft"), "#!/bin/bash\nIFS=$'\\t'; echo \"$*\" >>\"$CALLS\"\n");
    assertThat(recorder.toFile().setExecutable(true)).isTrue();
    if (!Files.exists(folder.resolve("examples"))) {
      PathUtils.copyDirectory(
          Runs.ROOT.resolve("examples"),
          folder.resolve("examples"),
          StandardCopyOption.COPY_ATTRIBUTES);
    }
    shell(folder, Map.of("CALLS", calls.toString()), line).succeeded();
    List<String> recorded = Files.readAllLines(calls);
    for (String earlier : recorded.subList(0, recorded.size() - 1)) {
      call(folder, List.of(earlier.split("\t"))).succeeded();
    }
    return call(folder, List.of(recorded.get(recorded.size() - 1).split("\t")));
  }

  /** Calls the launcher, for a test of what only a process of its own shows. */
  public static Cli process(Path folder, String arguments)
      throws IOException, InterruptedException {
    return start(folder, "", arguments).await();
  }

  /** Starts the launcher. */
  public static Started start(Path folder, String javaOptions, String arguments)
      throws IOException {
    List<String> command = new ArrayList<>(List.of(Runs.ROOT.resolve("weft").toString()));
    command.addAll(words(arguments));
    return launch(folder, Map.of("JAVA_OPTS", "-Xmx3g " + javaOptions), command);
  }

  /** Starts any program. */
  public static Started launch(Path folder, Map<String, String> environment, List<String> command)
      throws IOException {
    Path out = Files.createTempFile(folder, "out", ".txt");
    Path err = Files.createTempFile(folder, "err", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("WEFT_"));
    builder.environment().putAll(environment);
    builder.environment().computeIfPresent("JAVA_OPTS", (name, given) -> given + QUICK_START);
    return new Started(builder.start(), out, err);
  }

  public JsonNode json() throws IOException {
    return new ObjectMapper().readTree(out);
  }

  /** The result without the block that may differ between runs. */
  public JsonNode outsideEngine() throws IOException {
    assertThat(status).as(err).isZero();
    return ((ObjectNode) json()).without("engine");
  }

  /** Runs lines of Bash, up to the first that fails. */
  public static Cli shell(Path folder, Map<String, String> environment, String lines)
      throws IOException, InterruptedException {
    Map<String, String> all = new HashMap<>(environment);
    all.put("JAVA_OPTS", "-Xmx3g");
    return launch(folder, all, List.of("bash", "-ec", lines)).await();
  }

  public Cli succeeded() {
    assertThat(status).as(err).isZero();
    return this;
  }

  /** Arguments are separated by spaces; {@code examples/} stands for the project's folder. */
  private static List<String> words(String arguments) {
    return Stream.of(arguments.split(" "))
        .map(word -> word.startsWith("examples/") ? Runs.ROOT.resolve(word).toString() : word)
        .toList();
  }

  private static Cli call(Path folder, List<String> arguments) {
    try (ThreadOutput.Capture out = ThreadOutput.OUT.capture();
        ThreadOutput.Capture err = ThreadOutput.ERR.capture()) {
      int status =
          Weft.commandLine(hook -> {})
              .registerConverter(Path.class, folder::resolve)
              .execute(arguments.toArray(String[]::new));
      return new Cli(status, out.text(), err.text());
    }
  }
}
