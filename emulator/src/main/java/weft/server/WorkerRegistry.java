package weft.server;

import java.util.List;
import java.util.function.Consumer;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.runtime.control.Member;
import weft.runtime.membership.MemberInfo;
import weft.runtime.membership.ShardPlacement;

/** The server's workers as they come and go, and which of them a run gets. */
final class WorkerRegistry {
  private final Member member;
  private final Consumer<String> log;
  private List<MemberInfo> workers = List.of();
  private int lost;

  WorkerRegistry(Member member, Consumer<String> log) {
    this.member = member;
    this.log = log;
  }

  synchronized List<MemberInfo> workers() {
    List<MemberInfo> now = member.membersUp().stream().filter(MemberInfo::worker).toList();
    now.stream()
        .filter(info -> !workers.contains(info))
        .forEach(info -> log.accept("the worker at " + info.name() + " has joined"));
    for (MemberInfo info : workers) {
      if (!now.contains(info)) {
        lost++;
        log.accept("the worker at " + info.name() + " is gone");
      }
    }
    workers = now;
    return now;
  }

  synchronized int lost() {
    return lost;
  }

  /** Refuses a run that the members which are up cannot hold. */
  void requireFit(RunPlan plan, Forecast forecast) {
    List<MemberInfo> up = member.membersUp();
    if (!up.isEmpty()) {
      placement(plan, forecast, up);
    }
  }

  /** The workers, or the server itself while it has none. */
  static ShardPlacement placement(RunPlan plan, Forecast forecast, List<MemberInfo> up) {
    List<MemberInfo> joined =
        up.stream().filter(MemberInfo::worker).limit(ShardPlacement.MOST_SHARDS).toList();
    List<MemberInfo> members = joined.isEmpty() ? up : joined;
    ShardPlacement placement =
        ShardPlacement.byCoresAndHeaps(members, plan.topology().devices(), forecast.heapBytes());
    placement = plan.reuse().isPresent() ? placement.onOneMember() : placement;
    if (placement.fullestHeap(forecast.heapBytes()) > 1) {
      forecast.requireFit(
          plan.scenario().source().name(),
          placement.members().size(),
          placement.members().stream().mapToLong(MemberInfo::heapBytes).min().orElseThrow(),
          Long.MAX_VALUE);
    }
    return placement;
  }
}
