package weft.server;

import java.util.List;
import java.util.Optional;
import weft.scenario.spec.ScenarioSource;
import weft.server.live.LiveRun;
import weft.server.live.RunStatus;

/** The runs that a server shows. */
interface RunRegistry {
  /** Oldest first. */
  List<RunStatus> list();

  Optional<LiveRun> find(String id);

  /** The runs whose metrics are exported. */
  List<LiveRun> latest();

  LiveRun submit(ScenarioSource source);

  void cancel(LiveRun run);
}
