package weft.server;

import java.util.List;
import java.util.Optional;
import weft.live.LiveRun;
import weft.live.RunStatus;
import weft.scenario.ScenarioSource;

/** The runs that a server shows. */
interface RunBook {
  /** Oldest first. */
  List<RunStatus> list();

  Optional<LiveRun> find(String id);

  /** Those whose metrics are exported. */
  List<LiveRun> latest();

  LiveRun submit(ScenarioSource source);

  void cancel(LiveRun run);
}
