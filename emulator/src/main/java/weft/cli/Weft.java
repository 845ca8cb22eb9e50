package weft.cli;

import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;
import weft.analysis.result.Result;
import weft.cli.shared.LocalCluster;
import weft.cli.shared.Terminal;
import weft.experiment.calibration.CollectiveTimer;
import weft.input.BadInputException;
import weft.input.Words;
import weft.runtime.shard.EngineException;
import weft.units.Bytes;

/** The command line's entry, and how each kind of failure ends it. */
@Command(
    name = "weft",
    description = "Emulates the networks of AI clusters.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Weft.Version.class,
    subcommands = {
      InitCommand.class,
      RunCommand.class,
      ReportCommand.class,
      TopoCommand.class,
      PresetsCommand.class,
      KeysCommand.class,
      SweepCommand.class,
      PlanCommand.class,
      CompareCommand.class,
      WeakestCommand.class,
      DrainCommand.class,
      CampaignCommand.class,
      StudyCommand.class,
      NcclCommand.class,
      CalibrateCommand.class,
      ServeCommand.class,
      WorkerCommand.class,
      SubmitCommand.class,
      InjectCommand.class,
      RunsCommand.class,
      CompletionCommand.class
    })
public final class Weft {
  static final int COMPLETED = 0;
  static final int OWN_FAULT = 1;
  static final int BAD_INPUT = 2;
  static final int JOB_FAILED = 3;

  private final Consumer<Thread> shutdownHooks;

  Weft(Consumer<Thread> shutdownHooks) {
    this.shutdownHooks = shutdownHooks;
  }

  /** Runs a command, and ends the JVM with its exit status. */
  public static void main(String[] args) {
    if (args.length > 0
        && List.of("run", "sweep", "weakest", "drain", "campaign", "nccl", "calibrate")
            .contains(args[0])) {
      // The cluster forms while the command line is still being read.
      LocalCluster.get();
    }
    int status = OWN_FAULT;
    try {
      status = commandLine(Runtime.getRuntime()::addShutdownHook).execute(args);
    } catch (OutOfMemoryError e) {
      status = outOfMemory();
    } catch (Error e) {
      status = explain(e);
    } finally {
      System.out.flush();
      LocalCluster.prepareToHalt();
      // Stopping 150,000 actors one by one would only delay the prompt.
      Runtime.getRuntime().halt(status);
    }
  }

  /**
   * The commands, for a caller whose JVM lives on. {@code shutdownHooks} takes what Ctrl-C should
   * run.
   */
  public static CommandLine commandLine(Consumer<Thread> shutdownHooks) {
    return new CommandLine(new Weft(shutdownHooks))
        .setExpandAtFiles(false)
        .setParameterExceptionHandler((e, given) -> explain(e))
        .setExecutionExceptionHandler((e, command, parsed) -> explain(e));
  }

  void onCtrlC(Runnable action) {
    shutdownHooks.accept(new Thread(action));
  }

  /** The exit status for a run that ended with this status of its own. */
  static int exitStatus(String status) {
    return status.equals(Result.COMPLETED) || status.equals(Result.CANCELLED)
        ? COMPLETED
        : JOB_FAILED;
  }

  private static int explain(Throwable e) {
    if (e instanceof ParameterException usage) {
      String command = usage.getCommandLine().getCommandSpec().qualifiedName();
      List<String> near =
          usage instanceof UnmatchedArgumentException unmatched
              ? unmatched.getSuggestions()
              : List.of();
      System.err.println(
          command
              + ": "
              + usage.getMessage()
              + "; "
              + (near.isEmpty()
                  ? "see \"" + command + " --help\""
                  : "did you mean " + Words.quote(near.get(0)) + "?"));
      return BAD_INPUT;
    }
    if (e instanceof CompletionException && e.getCause() != null) {
      return explain(e.getCause());
    }
    if (e instanceof BadInputException) {
      System.err.println(e.getMessage());
      return BAD_INPUT;
    }
    if (e instanceof CollectiveTimer.Unfinished) {
      Terminal.log(String.valueOf(e.getMessage()));
      return JOB_FAILED;
    }
    if (e instanceof EngineException engine) {
      if (engine.outOfMemory()) {
        return outOfMemory();
      }
      System.err.println("weft: " + engine.getMessage());
    } else {
      e.printStackTrace();
    }
    return OWN_FAULT;
  }

  private static int outOfMemory() {
    System.err.println(
        "weft: the run does not fit in memory, with a heap of "
            + new Bytes(Runtime.getRuntime().maxMemory())
            + "; raise it with JAVA_OPTS=-Xmx, or use fewer GPUs or flows, or a larger"
            + " network.chunk");
    return BAD_INPUT;
  }

  /** The version that Maven wrote into the jar. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"weft " + Weft.class.getPackage().getImplementationVersion()};
    }
  }
}
