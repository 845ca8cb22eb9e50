package weft.experiment.weakest;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.Words;
import weft.output.text.Table;

/** What {@code weft drain} finds, field for field as its JSON has it. */
public record DrainPlan(String tier, double maxSlowdown, List<Wave> waves, List<Blocked> blocked) {
  /** Parts that can be out of use together, and the slowdown of the job that is hit worst. */
  public record Wave(List<String> targets, double slowdown) {}

  /** A part that cannot be drained even by itself. */
  public record Blocked(String target, String reason) {}

  public String text() {
    Table table = new Table("wave", "parts", "slowdown", "targets");
    for (int at = 0; at < waves.size(); at++) {
      Wave wave = waves.get(at);
      table.add(
          Integer.toString(at + 1),
          Words.count(wave.targets.size()),
          String.format(Locale.ROOT, "%.3fx", wave.slowdown),
          String.join(", ", wave.targets));
    }
    Table stuck = new Table("cannot be drained", "why");
    blocked.forEach(each -> stuck.add(each.target, each.reason));
    return Stream.of(
            waves.isEmpty() ? "" : table.toString(), blocked.isEmpty() ? "" : stuck.toString())
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining("\n"));
  }
}
