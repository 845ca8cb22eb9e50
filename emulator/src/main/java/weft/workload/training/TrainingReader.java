package weft.workload.training;

import static weft.settings.Values.integer;
import static weft.settings.Values.orWord;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import weft.input.Words;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.workload.collective.CollectiveReader;
import weft.workload.core.RoundSchedule;
import weft.workload.core.WorkloadKind;
import weft.workload.expert.ExpertKeys;
import weft.workload.model.ModelKeys;
import weft.workload.model.Precision;
import weft.workload.model.TransformerModel;
import weft.workload.placement.FreeGpus;
import weft.workload.trace.TraceSpec;

/** The keys of {@code workload.type = training}, and how they are read. */
public final class TrainingReader {

  private static final double LARGEST_TENSOR_BYTES = 1L << 40;

  static final Key<Optional<Long>> STEPS =
      new Key<>("workload.steps", orWord("forever", Values.whole(1, 1L << 40)));

  private final LayoutKeys layouts;
  private final CheckpointKeys checkpoints;
  private final Key<FreeGpus.Strategy> placement;
  private final Key<Recipe.Framework> framework;
  private final Key<Optional<Recipe.Gradients>> gradients;
  private final Key<Recipe.Recompute> recompute;
  private final Key<Optional<Boolean>> sequenceParallel;
  private final Key<Integer> trafficProcessors;

  public TrainingReader(Schema schema) {
    layouts = new LayoutKeys(schema);
    schema.include(STEPS);
    checkpoints = new CheckpointKeys(schema);
    placement = schema.key("workload.placement", Values.choice(FreeGpus.Strategy.class));
    framework = schema.key("workload.framework", Values.choice(Recipe.Framework.class));
    gradients =
        schema.key(
            "workload.gradient-precision", orWord("auto", Values.choice(Recipe.Gradients.class)));
    recompute = schema.key("workload.recompute", Values.choice(Recipe.Recompute.class));
    sequenceParallel = schema.key("workload.sequence-parallel", orWord("auto", Values.onOrOff()));
    trafficProcessors = schema.key("workload.traffic-processors", integer(0, 4096));
  }

  static TransformerModel modelOf(WorkloadInput input) {
    if (input.cluster().gpuModels().isEmpty()) {
      throw input
          .settings()
          .refuse(
              WorkloadReaders.TYPE,
              "this cluster is only a network; for training, set cluster.gpu-models, such as"
                  + " [h100]");
    }
    return ModelKeys.read(input);
  }

  List<WorkloadKind.Layout> layouts(WorkloadInput input) {
    recipe(input.settings(), input.cluster());
    return new TrainingLayouts(input, this, layouts).all();
  }

  Key<?> recompute() {
    return recompute;
  }

  KernelTimes kernels(WorkloadInput input, Recipe recipe) {
    return KernelTimes.of(
        input.settings(), input.cluster(), recipe, input.settings().get(trafficProcessors));
  }

  Training training(WorkloadInput input, TransformerModel model) {
    Settings settings = input.settings();
    Recipe recipe = recipe(settings, input.cluster());
    ParallelLayout layout = layouts.read(settings, model, recipe, input.gpus());
    Training training =
        new Training(
            model,
            layout,
            recipe,
            ExpertKeys.read(
                input, model, layout.experts().ep(), Math.max(1, layout.tokens() / layout.tp())));
    if ((model.layers() + 2.0) * layout.microBatches() > Training.MOST_LAYER_PASSES) {
      throw settings.refuse(
          layouts.key(layouts.countsMicroBatches(settings) ? "micro-batches" : "global-batch"),
          "layers and micro-batches multiply to over the limit of "
              + Words.count(Training.MOST_LAYER_PASSES)
              + "; use a smaller batch or more GPUs");
    }
    return training;
  }

  TrainingSpec read(WorkloadInput input) {
    Settings settings = input.settings();
    ClusterSpec cluster = input.cluster();
    Training training = training(input, modelOf(input));
    ParallelLayout layout = training.layout();
    if (training.memoryBytes() > LARGEST_TENSOR_BYTES * 16) {
      throw settings
          .refuse(
              WorkloadReaders.TYPE,
              "a GPU would need over 16 TiB of memory; check the model's sizes, the sequence and"
                  + " the micro-batch")
          .asMisfit();
    }
    long memoryBytes = cluster.gpuMemoryBytes();
    if (training.memoryBytes() > memoryBytes) {
      input
          .warnings()
          .accept(
              String.format(
                  Locale.ROOT,
                  "%s: this layout needs about %,.0f GB on a GPU, which has %,.0f; raise tp, pp or"
                      + " zero, lower micro-batch, or set recompute = full",
                  settings.placeOf(WorkloadReaders.TYPE),
                  training.memoryBytes() / 1e9,
                  memoryBytes / 1e9));
    }
    KernelTimes kernels = kernels(input, training.recipe());
    return new TrainingSpec(
        training,
        kernels,
        new TraceSpec(
            training.model().name(),
            training.trace(kernels),
            CollectiveReader.template(settings, cluster.topology())),
        settings.get(STEPS).orElse(RoundSchedule.FOREVER),
        checkpoints.read(input, training),
        Optional.of(checkpoints.savingTime(input, training)),
        placement(input, layout.ranks()),
        (scenario, replicas) ->
            ScenarioEdits.replace(
                scenario,
                List.of(layouts.key("global-batch")),
                Map.of(
                    layouts.key("micro-batches"),
                    Integer.toString(layout.microBatches()),
                    layouts.key("dp"),
                    replicas.toString())));
  }

  private Recipe recipe(Settings settings, ClusterSpec cluster) {
    Precision precision = Precision.read(settings, cluster);
    Recipe.Framework software = settings.get(framework);
    Recipe.Recompute again = settings.get(recompute);
    // Megatron-LM gained sequence parallelism together with selective recomputation.
    return new Recipe(
        software,
        precision,
        settings
            .get(gradients)
            .orElse(
                software == Recipe.Framework.FSDP ? Recipe.Gradients.BF16 : Recipe.Gradients.FP32),
        again,
        settings
            .get(sequenceParallel)
            .orElse(
                software != Recipe.Framework.MEGATRON_LM || again == Recipe.Recompute.SELECTIVE));
  }

  List<Long> groupSizes(Settings settings) {
    return layouts.groupSizes(settings, settings.get(framework));
  }

  boolean usesStorage(Settings settings) {
    return checkpoints.usesStorage(settings);
  }

  /** The job's GPUs first, and then those that stay idle. */
  private Optional<List<Integer>> placement(WorkloadInput input, int ranks) {
    Settings settings = input.settings();
    if (!settings.isGiven(placement)) {
      return Optional.empty();
    }
    if (input.job().isPresent()) {
      throw settings.refuse(
          placement, "one of several jobs has its placement beside its workload; move it there");
    }
    if (input.topology().slice().isPresent()) {
      throw settings.refuse(
          placement, "a pod with optical switches places a job by cluster.shape; leave this out");
    }
    FreeGpus free = new FreeGpus(input.topology(), input.gpus(), input.seed());
    return Optional.of(
        Stream.concat(free.take(ranks, settings.get(placement)).stream(), free.rest().stream())
            .toList());
  }
}
