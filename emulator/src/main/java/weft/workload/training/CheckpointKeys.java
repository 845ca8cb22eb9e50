package weft.workload.training;

import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.topology.DeviceKind;
import weft.trace.Trace;
import weft.units.Bandwidth;
import weft.units.Time;

/** The keys of {@code workload.checkpoint}, and how they are read. */
final class CheckpointKeys {
  static final Key<Long> EVERY = new Key<>("workload.checkpoint.every", Values.whole(1, 1L << 40));

  private final Key<Time> time;
  private final Key<Time> stall;
  private final Key<Bandwidth> storageSpeed;

  CheckpointKeys(Schema schema) {
    schema.key(EVERY.path(), EVERY.parser());
    time = schema.key("workload.checkpoint.time", Values.time("1ns", "1h"));
    stall = schema.key("workload.checkpoint.stall", Values.time("1ns", "1h"));
    storageSpeed =
        schema.key("workload.checkpoint.storage-speed", Values.bandwidth("100Mbps", "1000TB/s"));
  }

  boolean usesStorage(Settings settings) {
    return settings.isGiven(EVERY) && !settings.isGiven(time) && !settings.isGiven(storageSpeed);
  }

  /** Empty if the job never saves. */
  Optional<CheckpointPolicy> read(WorkloadInput input, Training training) {
    Settings settings = input.settings();
    if (!settings.isGiven(EVERY)) {
      return Optional.empty();
    }
    long wholePs = savingTime(input, training).ps();
    long stallPs = Math.min(wholePs, settings.given(stall).map(Time::ps).orElse(wholePs));
    return Optional.of(
        new CheckpointPolicy(
            settings.get(EVERY),
            writesToServers(input) && stallPs == wholePs
                ? Optional.empty()
                : Optional.of(new Time(stallPs)),
            wholePs - stallPs));
  }

  /** For a checkpoint that is not emulated. */
  Time savingTime(WorkloadInput input, Training training) {
    Settings settings = input.settings();
    if (settings.isGiven(time)) {
      return settings.get(time);
    }
    Bandwidth speed =
        writesToServers(input)
            ? input
                .cluster()
                .frontEnd()
                .linkSpeed()
                .times(input.topology().count(DeviceKind.STORAGE))
            : settings.get(storageSpeed);
    return new Time(
        (long) Math.min((double) Trace.LONGEST_PS, training.checkpointBytes() * speed.psPerByte()));
  }

  private boolean writesToServers(WorkloadInput input) {
    return usesStorage(input.settings()) && input.topology().count(DeviceKind.STORAGE) > 0;
  }
}
