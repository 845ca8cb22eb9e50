package weft.server;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import weft.scenario.spec.Submission;
import weft.server.live.LiveRun;
import weft.server.live.Receipt;
import weft.server.live.RunStatus;

/** The runs that a server shows. */
interface RunRegistry {
  /** Oldest first. */
  List<RunStatus> list();

  Optional<LiveRun> find(String id);

  /** The runs whose metrics are exported. */
  List<LiveRun> latest();

  /** Unlike {@link #find}, it reads none of a past run's files. */
  Optional<RunStatus> status(String id);

  /** The run folder of a run that has one. */
  Optional<Path> folderOf(String id);

  /** With a receipt whose key has made a run already, it returns that run. */
  LiveRun submit(Submission sent, Optional<Receipt> receipt, boolean paused);

  /** What a run was submitted as; empty if that was not kept. */
  Optional<Submission> submissionOf(String id);

  void rename(LiveRun run, String name);

  void delete(RunStatus status);

  void cancel(LiveRun run);
}
