package weft.workload.serving;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.catalogue.GpuModel;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.settings.Key;
import weft.settings.Settings;
import weft.units.Time;
import weft.workload.collective.CollectiveReader;
import weft.workload.expert.ExpertKeys;
import weft.workload.expert.ExpertTraffic;
import weft.workload.model.ModelKeys;
import weft.workload.model.Precision;
import weft.workload.model.TransformerModel;

/** Reads the keys of a serving job, and refuses one that cannot run. */
record ServingReader(WorkloadInput input) {
  private static final int FILE_MEBIBYTES = 128;
  private static final double LONGEST_PS = 30 * 86_400e12;

  ServingSpec read() {
    Settings settings = input.settings();
    if (input.cluster().gpuModels().isEmpty()) {
      throw settings.refuse(
          WorkloadReaders.TYPE,
          "this cluster is only a network; for serving, set cluster.gpu-models, such as [h100]");
    }
    if (input.gpus() > Signal.MOST_RANKS) {
      throw settings.refuse(
          WorkloadReaders.TYPE,
          "a serving job has at most " + Words.count(Signal.MOST_RANKS) + " GPUs");
    }
    ModelCosts costs = costs(ModelKeys.read(input));
    List<Request> requests = requests();
    List<Replica> replicas = replicas(costs);
    for (Replica replica :
        replicas.stream()
            .collect(
                Collectors.toMap(
                    Replica::role, each -> each, (first, later) -> first, TreeMap::new))
            .values()) {
      long tooLong =
          requests.stream()
              .filter(request -> replica.roomFor(request) > replica.cacheTokens())
              .count();
      String why =
          " longer than the "
              + Words.count(replica.cacheTokens())
              + " tokens that a KV cache holds; raise tp or ep";
      if (tooLong == requests.size()) {
        throw settings.refuse(WorkloadReaders.TYPE, "every request is" + why).asMisfit();
      }
      if (tooLong > 0) {
        input
            .warnings()
            .accept(
                settings.placeOf(WorkloadReaders.TYPE)
                    + ": "
                    + Words.count(tooLong)
                    + " requests will fail, as they are"
                    + why);
      }
    }
    return new ServingSpec(
        costs,
        replicas,
        requests,
        new ServingSpec.Limits(
            settings.get(ServingKeys.MAX_BATCH),
            settings.get(ServingKeys.PREFILL_CHUNK),
            ps(ServingKeys.LOAD_TIME),
            ps(ServingKeys.TIMEOUT),
            ps(ServingKeys.TTFT_SLO),
            ps(ServingKeys.TOKEN_SLO)),
        CollectiveReader.template(settings, input.topology()));
  }

  private ModelCosts costs(TransformerModel model) {
    Settings settings = input.settings();
    List<GpuModel> gpus = input.cluster().gpuModels();
    Precision precision = Precision.read(settings, input.cluster());
    double bytesPerPs = gpus.stream().mapToDouble(GpuModel::memoryBytesPerPs).min().orElseThrow();
    double tflops =
        precision == Precision.FP8
            ? gpus.stream().mapToDouble(GpuModel::fp8Tflops).average().orElseThrow()
            : input.cluster().gpuTflops();
    boolean fused = settings.get(ServingKeys.FUSED);
    double host = settings.get(ClusterKeys.HOST_SLOWDOWN);
    return new ModelCosts(
        model,
        precision,
        new ModelCosts.Gpus(
            tflops * settings.get(ClusterKeys.MATMUL_EFFICIENCY),
            input.cluster().gpuTflops()
                * settings.get(
                    fused
                        ? ClusterKeys.TUNED_ATTENTION_EFFICIENCY
                        : ClusterKeys.ATTENTION_EFFICIENCY),
            bytesPerPs * settings.get(ClusterKeys.FUSED_EFFICIENCY),
            bytesPerPs
                * settings.get(
                    fused ? ClusterKeys.FUSED_EFFICIENCY : ClusterKeys.ELEMENTWISE_EFFICIENCY)),
        new ModelCosts.Software(
            host * ps(ServingKeys.LAUNCH),
            host * ps(ServingKeys.ITERATION),
            host * ps(ServingKeys.SEQUENCE),
            host * ps(ServingKeys.PROMPT_TOKEN)));
  }

  /** A pool without {@code gpus} takes those that the other leaves. */
  private List<Replica> replicas(ModelCosts costs) {
    Settings settings = input.settings();
    if (Stream.of(ServingKeys.PREFILL, ServingKeys.DECODE)
        .flatMap(pool -> Stream.of(pool.gpus(), pool.tp(), pool.ep()))
        .noneMatch(settings::isGiven)) {
      return pool(
          costs,
          Replica.Role.BOTH,
          0,
          input.gpus(),
          new ServingKeys.PoolKeys(ClusterKeys.GPUS, ServingKeys.TP, ServingKeys.EP));
    }
    Optional<Integer> decodeGpus = settings.given(ServingKeys.DECODE.gpus());
    int prefillGpus =
        settings
            .given(ServingKeys.PREFILL.gpus())
            .or(() -> decodeGpus.map(gpus -> input.gpus() - gpus))
            .orElseThrow(
                () ->
                    settings.refuse(
                        ServingKeys.PREFILL.gpus(),
                        "missing; say how many of the GPUs do prefill"));
    if (prefillGpus < 1 || prefillGpus + decodeGpus.orElse(1) > input.gpus()) {
      throw settings.refuse(
          (decodeGpus.isPresent() ? ServingKeys.DECODE : ServingKeys.PREFILL).gpus(),
          "the two pools need more than the " + Words.count(input.gpus()) + " GPUs that there are");
    }
    return Stream.of(
            pool(costs, Replica.Role.PREFILL, 0, prefillGpus, ServingKeys.PREFILL),
            pool(
                costs,
                Replica.Role.DECODE,
                prefillGpus,
                decodeGpus.orElse(input.gpus() - prefillGpus),
                ServingKeys.DECODE))
        .flatMap(List::stream)
        .toList();
  }

  private List<Replica> pool(
      ModelCosts costs, Replica.Role role, int first, int gpus, ServingKeys.PoolKeys keys) {
    Settings settings = input.settings();
    TransformerModel model = costs.model();
    Key<Integer> tpKey = settings.isGiven(keys.tp()) ? keys.tp() : ServingKeys.TP;
    Key<Integer> epKey = settings.isGiven(keys.ep()) ? keys.ep() : ServingKeys.EP;
    int tp = settings.get(tpKey);
    int ep = settings.get(epKey);
    int ranks = Math.max(tp, ep);
    if (model.attention().heads() % tp != 0) {
      throw settings.refuse(
          tpKey, tp + " does not divide the model's " + model.attention().heads() + " heads");
    }
    if (ep > 1 && (model.experts().count() % ep != 0 || ep % tp != 0)) {
      throw settings.refuse(
          epKey,
          "it has to divide the model's "
              + model.experts().count()
              + " experts, and be a multiple of tp");
    }
    if (ranks > gpus) {
      throw settings.refuse(
          ep > tp ? epKey : tpKey, "a replica needs " + ranks + " GPUs, and its pool has " + gpus);
    }
    if (gpus % ranks != 0) {
      input
          .warnings()
          .accept(
              settings.placeOf(keys.gpus())
                  + ": replicas of "
                  + ranks
                  + " GPUs leave "
                  + gpus % ranks
                  + " idle");
    }
    double memoryBytes = settings.get(ServingKeys.MEMORY_SHARE) * input.cluster().gpuMemoryBytes();
    double weightBytes = costs.weightBytes(tp, ep);
    if (weightBytes >= memoryBytes) {
      throw settings
          .refuse(
              tpKey,
              String.format(
                  Locale.ROOT,
                  "the model does not fit: its weights take %,.0f GB of a GPU's %,.0f; raise tp or"
                      + " ep, or use precision = fp8",
                  weightBytes / 1e9,
                  memoryBytes / 1e9))
          .asMisfit();
    }
    ExpertTraffic experts = ExpertKeys.read(input, model, ep, 1);
    long cacheTokens = (long) ((memoryBytes - weightBytes) / Math.max(1, costs.cacheBytes(tp)));
    return IntStream.range(0, gpus / ranks)
        .mapToObj(number -> new Replica(role, first + number * ranks, tp, ep, cacheTokens, experts))
        .toList();
  }

  private List<Request> requests() {
    Settings settings = input.settings();
    if (settings.isGiven(ServingKeys.FILE)) {
      TextFile file = input.folder().openFor(settings, ServingKeys.FILE, FILE_MEBIBYTES);
      settings.addDefault(
          ServingKeys.FORMAT,
          file.name().toLowerCase(Locale.ROOT).matches(".*\\.jsonl?") ? "mooncake" : "azure");
      List<Request> listed =
          RequestTraces.read(file, settings.get(ServingKeys.FORMAT), input.warnings());
      input.save(ServingKeys.FILE, "requests.txt", file.text());
      return List.copyOf(
          listed.subList(
              0, Math.min(listed.size(), settings.given(ServingKeys.COUNT).orElse(Request.MOST))));
    }
    int count = settings.get(ServingKeys.COUNT);
    int prompt = settings.get(ServingKeys.PROMPT);
    int output = settings.get(ServingKeys.OUTPUT);
    double gapPs = settings.given(ServingKeys.RATE).map(rate -> Time.SECOND_PS / rate).orElse(0.0);
    double spread = settings.get(ServingKeys.SPREAD);
    if (gapPs * count > LONGEST_PS) {
      throw settings.refuse(
          ServingKeys.RATE,
          "the requests would take over 30 days to come; raise it, or lower the count");
    }
    Random random = new Random(input.seed());
    List<Request> drawn = new ArrayList<>();
    long atPs = 0;
    while (drawn.size() < count) {
      drawn.add(new Request(atPs, around(prompt, spread, random), around(output, spread, random)));
      atPs -= (long) (gapPs * StrictMath.log1p(-random.nextDouble()));
    }
    return drawn;
  }

  /** Log-normal, with this mean and this ratio of its deviation to the mean. */
  private static int around(int mean, double spread, Random random) {
    double variance = StrictMath.log1p(spread * spread);
    return (int)
        Doubles.constrainToRange(
            Math.rint(
                mean * StrictMath.exp(Math.sqrt(variance) * random.nextGaussian() - variance / 2)),
            1,
            Request.MOST_TOKENS);
  }

  private long ps(Key<Time> key) {
    return input.settings().get(key).ps();
  }
}
