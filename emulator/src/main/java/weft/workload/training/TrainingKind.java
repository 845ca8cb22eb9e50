package weft.workload.training;

import java.util.List;
import java.util.Optional;
import weft.scenario.read.WorkloadInput;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.workload.core.WorkloadKind;
import weft.workload.expert.ExpertKeys;
import weft.workload.model.ModelKeys;

/** {@code workload.type = training}: steps of training a transformer. */
public final class TrainingKind implements WorkloadKind {
  private final Schema schema = new Schema();
  private final TrainingReader reader = new TrainingReader(schema);

  @Override
  public Optional<String> type() {
    return Optional.of("training");
  }

  @Override
  public Schema keys() {
    return Schema.join(List.of(ModelKeys.SCHEMA, schema, ExpertKeys.SCHEMA));
  }

  @Override
  public TrainingSpec read(WorkloadInput input) {
    return reader.read(input);
  }

  @Override
  public Class<TrainingReport> reportType() {
    return TrainingReport.class;
  }

  @Override
  public List<Long> groupSizes(Settings settings) {
    return reader.groupSizes(settings);
  }

  @Override
  public Optional<List<Layout>> layouts(WorkloadInput input) {
    return Optional.of(reader.layouts(input));
  }

  @Override
  public List<String> trialSettings() {
    return List.of(TrainingReader.STEPS.path() + "=1");
  }

  @Override
  public boolean usesStorage(Settings settings) {
    return reader.usesStorage(settings);
  }

  @Override
  public List<Key<?>> schedulingKeys() {
    return List.of(TrainingReader.STEPS);
  }

  /** A rough time of a step, for which no trace is written and nothing is emulated. */
  public double estimatedStepPs(WorkloadInput input) {
    Training training = reader.training(input, TrainingReader.modelOf(input));
    return new StepEstimate(training, reader.kernels(input, training.recipe()), input.cluster())
        .stepPs();
  }

  @Override
  public Optional<Key<?>> repeatKey() {
    return Optional.of(TrainingReader.STEPS);
  }
}
