package weft.workload.training;

import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.oneOf;
import static weft.settings.Values.orWord;

import com.google.common.math.IntMath;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.catalogue.GpuModel;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.workload.collective.CollectiveReader;
import weft.workload.core.Course;
import weft.workload.core.FreeGpus;
import weft.workload.trace.TraceSpec;

/** The keys of {@code workload.type = training}, and how they are read. */
public final class TrainingReader {
  private static final int MOST_INTERLEAVED = 8;
  private static final double LARGEST_TENSOR_BYTES = 1L << 40;

  static final Key<Optional<Long>> STEPS =
      new Key<>("workload.steps", orWord("forever", Values.whole(1, 1L << 40)));

  private final ModelKeys models;
  private final CheckpointKeys checkpoints;
  private final Key<FreeGpus.Strategy> placement;
  private final Map<String, Key<Integer>> counts = new HashMap<>();
  private final Key<Optional<Integer>> interleave;
  private final Key<String> recompute;
  private final Key<Double> expertSkew;

  public TrainingReader(Schema schema) {
    models = new ModelKeys(schema);
    Stream.of(
            "sequence",
            "global-batch",
            "micro-batch",
            "micro-batches",
            "dp",
            "tp",
            "cp",
            "pp",
            "ep")
        .forEach(name -> counts.put(name, schema.key("workload." + name, integer(1, 1 << 24))));
    schema.key(STEPS.path(), STEPS.parser());
    checkpoints = new CheckpointKeys(schema);
    placement = schema.key("workload.placement", Values.choice(FreeGpus.Strategy.class));
    counts.put("zero", schema.key("workload.zero", integer(0, 3)));
    expertSkew = schema.key("workload.expert-skew", number(1, 1 << 24));
    interleave = schema.key("workload.interleave", orWord("auto", integer(1, 4096)));
    recompute = schema.key("workload.recompute", oneOf(List.of("none", "full")));
  }

  TrainingSpec read(WorkloadInput input) {
    Settings settings = input.settings();
    ClusterSpec cluster = input.cluster();
    if (cluster.gpuModels().isEmpty()) {
      throw settings.refuse(
          WorkloadReaders.TYPE,
          "this cluster is only a network; for training, set cluster.gpu-models, such as [h100]");
    }

    TransformerModel model = models.read(settings, input.folder());
    ParallelLayout layout = layout(settings, model, input.gpus());
    Training training = new Training(model, layout);
    if ((model.layers() + 2.0) * layout.microBatches() > Training.MOST_LAYER_PASSES) {
      throw settings.refuse(
          key(countsMicroBatches(settings) ? "micro-batches" : "global-batch"),
          "layers and micro-batches multiply to over the limit of "
              + Words.count(Training.MOST_LAYER_PASSES)
              + "; use a smaller batch or more GPUs");
    }
    if (training.memoryBytes() > LARGEST_TENSOR_BYTES * 16) {
      throw settings.refuse(
          WorkloadReaders.TYPE,
          "a GPU would need over 16 TiB of memory; check the model's sizes, the sequence and the"
              + " micro-batch");
    }
    long memoryBytes =
        cluster.gpuModels().stream().mapToLong(GpuModel::memoryBytes).min().orElseThrow();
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
    ComputeTimes.Rates rates = rates(settings, cluster);
    return new TrainingSpec(
        training,
        rates,
        new TraceSpec(
            model.name(),
            training.trace(rates),
            CollectiveReader.template(settings, cluster.topology())),
        settings.get(STEPS).orElse(Course.FOREVER),
        checkpoints.read(input, training),
        placement(input, layout.ranks()),
        (scenario, replicas) ->
            ScenarioEdits.replace(
                scenario,
                List.of(key("global-batch")),
                Map.of(
                    key("micro-batches"),
                    Integer.toString(layout.microBatches()),
                    key("dp"),
                    replicas.toString())));
  }

  private ParallelLayout layout(Settings settings, TransformerModel model, int available) {
    int gpus = gpusUsed(settings, available);
    int tp = divisor(settings, "tp", gpus, "GPUs");
    divisor(settings, "tp", model.attention().heads(), "attention heads");
    int cp = divisor(settings, "cp", gpus / tp, "GPUs that tp leaves");
    int sequence = settings.get(key("sequence"));
    divisor(settings, "cp", sequence, "tokens of a sequence");
    int pp = divisor(settings, "pp", gpus / tp / cp, "GPUs that tp and cp leave");
    int dp = gpus / tp / cp / pp;
    int ep = divisor(settings, "ep", (long) cp * dp, "context and data ranks");
    divisor(settings, "ep", model.experts().count(), "experts");
    int microBatch = settings.get(key("micro-batch"));
    int microBatches =
        countsMicroBatches(settings)
            ? settings.get(key("micro-batches"))
            : microBatchesIn(settings, microBatch, dp);
    double skew = ep > 1 ? settings.get(expertSkew) : 1;
    double mostSkew = Math.min(ep, (double) model.experts().count() / model.experts().topK());
    if (skew > Math.max(1, mostSkew)) {
      throw settings.refuse(
          expertSkew,
          "a rank cannot get over "
              + String.format(Locale.ROOT, "%.3g", mostSkew)
              + " times the mean with these experts and this ep");
    }
    boolean canInterleave = pp > 1 && microBatches % pp == 0;
    int chunks =
        settings.get(interleave).orElse(canInterleave ? evenInterleave(model.layers(), pp) : 1);
    if (chunks > 1 && !canInterleave) {
      throw settings.refuse(
          interleave,
          "it needs pp above 1, and micro-batches (here " + microBatches + ") in multiples of pp");
    }
    if ((long) pp * chunks > model.layers() + 2) {
      throw settings.refuse(
          chunks > 1 ? interleave : key("pp"),
          "there are more stages than the model's " + model.layers() + " layers can fill");
    }
    return new ParallelLayout(
        tp,
        cp,
        dp,
        pp,
        ep,
        skew,
        chunks,
        settings.get(key("zero")),
        settings.get(recompute).equals("full"),
        sequence,
        microBatch,
        microBatches);
  }

  private boolean countsMicroBatches(Settings settings) {
    return settings.isGiven(key("micro-batches")) && !settings.isGiven(key("global-batch"));
  }

  /**
   * All GPUs, unless the scenario fixes the number of replicas, or fixes each replica's batch so
   * that any number fits.
   */
  private int gpusUsed(Settings settings, int available) {
    double copy =
        (double) settings.get(key("tp")) * settings.get(key("cp")) * settings.get(key("pp"));
    if (settings.isGiven(key("dp"))) {
      if (copy * settings.get(key("dp")) > available) {
        throw settings.refuse(
            key("dp"),
            "tp, cp, pp and dp multiply to more than the " + Words.count(available) + " GPUs");
      }
      return (int) (copy * settings.get(key("dp")));
    }
    int ep = settings.get(key("ep"));
    double unit = copy * ep / IntMath.gcd(settings.get(key("cp")), ep);
    return countsMicroBatches(settings) && unit <= available
        ? available - available % (int) unit
        : available;
  }

  private int microBatchesIn(Settings settings, int microBatch, int dp) {
    int batch = settings.get(key("global-batch"));
    if (batch % ((long) microBatch * dp) != 0) {
      throw settings.refuse(
          key("global-batch"),
          "it must be a multiple of "
              + Words.count((long) microBatch * dp)
              + ": micro-batches of "
              + microBatch
              + " on "
              + Words.count(dp)
              + " data-parallel copies");
    }
    return batch / microBatch / dp;
  }

  /** The most stages for a rank that come out equal, if any do. */
  private static int evenInterleave(int layers, int pp) {
    return IntStream.rangeClosed(2, MOST_INTERLEAVED)
        .filter(chunks -> layers % (pp * chunks) == 0 || (layers + 2) % (pp * chunks) == 0)
        .max()
        .orElse(Math.max(1, Math.min(MOST_INTERLEAVED, layers / pp)));
  }

  private int divisor(Settings settings, String name, long whole, String ofWhat) {
    int value = settings.get(key(name));
    if (whole % value != 0) {
      throw settings.refuse(
          key(name), value + " does not divide the " + Words.count(whole) + " " + ofWhat);
    }
    return value;
  }

  private Key<Integer> key(String name) {
    return Objects.requireNonNull(counts.get(name));
  }

  private static ComputeTimes.Rates rates(Settings settings, ClusterSpec cluster) {
    double memoryBytesPerPs =
        cluster.gpuModels().stream().mapToDouble(GpuModel::memoryBytesPerPs).min().orElseThrow();

    return new ComputeTimes.Rates(
        cluster.gpuTflops() * settings.get(ClusterKeys.MATMUL_EFFICIENCY),
        cluster.gpuTflops() * settings.get(ClusterKeys.ATTENTION_EFFICIENCY),
        memoryBytesPerPs * settings.get(ClusterKeys.ELEMENTWISE_EFFICIENCY),
        memoryBytesPerPs);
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
