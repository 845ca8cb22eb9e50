package weft.server.live;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.scenario.read.ScenarioEdits;
import weft.server.http.RefusedRequestException;

/** Adds faults to a live run, and repairs them. */
public final class Injections {
  private final LiveRun run;
  private final Steering steering;
  private volatile List<Receipt> receipts;

  Injections(LiveRun run, Steering steering, List<Receipt> receipts) {
    this.run = run;
    this.steering = steering;
    this.receipts = List.copyOf(receipts);
  }

  /** Those of the run's submission, and of its injections. */
  public List<Receipt> receipts() {
    return receipts;
  }

  /** Adds a fault, written as in a scenario. */
  public FaultView inject(String fault) {
    return inject(fault, Optional.empty());
  }

  /** The same, unless a request with the receipt's key has added it already. */
  public FaultView inject(String fault, Optional<Receipt> receipt) {
    return steering.steer(
        () -> {
          Optional<Receipt> earlier =
              receipt.flatMap(
                  own ->
                      receipts.stream().filter(each -> each.key().equals(own.key())).findFirst());
          earlier.ifPresent(first -> first.requireSame(receipt.get()));
          int number = earlier.map(Receipt::fault).orElse(run.scenario().faults().size());
          if (earlier.isEmpty()) {
            List<Receipt> all =
                Stream.concat(receipts.stream(), receipt.map(own -> own.forFault(number)).stream())
                    .toList();
            run.amend(atPs -> ScenarioEdits.inject(run.scenario(), fault, atPs), all);
            receipts = all;
          }
          return run.view().fault(number);
        });
  }

  public FaultView repair(int number) {
    if (number >= run.scenario().faults().size()) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, "run " + run.id() + " has no fault " + number);
    }
    return steering.steer(
        () -> {
          run.amend(atPs -> ScenarioEdits.repair(run.scenario(), number, atPs), receipts);
          return run.view().fault(number);
        });
  }
}
