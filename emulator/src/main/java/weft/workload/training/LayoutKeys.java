package weft.workload.training;

import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.Words;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.workload.model.TransformerModel;

/** The keys that divide a training step among the GPUs, and how they are read. */
final class LayoutKeys {
  private static final int MOST_INTERLEAVED = 8;

  private final Map<String, Key<Integer>> counts = new HashMap<>();
  private final Key<Optional<Integer>> interleave;
  private final Key<Optional<Integer>> expertTp;
  private final Key<Boolean> expertOverlap;

  LayoutKeys(Schema schema) {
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
        .forEach(
            name -> counts.put(name, schema.key("workload." + name, Values.integer(1, 1 << 24))));
    counts.put("zero", schema.key("workload.zero", Values.integer(0, 3)));
    interleave = schema.key("workload.interleave", Values.orWord("auto", Values.integer(1, 4096)));
    expertTp = schema.key("workload.expert-tp", Values.orWord("auto", Values.integer(1, 1 << 24)));
    expertOverlap = schema.key("workload.expert-overlap", Values.onOrOff());
  }

  ParallelLayout read(Settings settings, TransformerModel model, Recipe recipe, int available) {
    ParallelLayout.ExpertSplit experts = expertSplit(settings, model, recipe);
    int gpus = gpusUsed(settings, experts, available);
    int tp = divisor(settings, "tp", gpus, "GPUs");
    divisor(settings, "tp", model.heads(), "attention heads");
    int cp = divisor(settings, "cp", gpus / tp, "GPUs that tp leaves");
    int sequence = settings.get(key("sequence"));
    divisor(settings, "cp", sequence, "tokens of a sequence");
    int pp = divisor(settings, "pp", gpus / tp / cp, "GPUs that tp and cp leave");
    int dp = gpus / tp / cp / pp;
    divisor(
        settings,
        "ep",
        gpus / pp / experts.tp(),
        experts.tp() == tp ? "context and data ranks" : "ranks of a stage that expert-tp leaves");
    int microBatch = settings.get(key("micro-batch"));
    int microBatches =
        countsMicroBatches(settings)
            ? settings.get(key("micro-batches"))
            : microBatchesIn(settings, microBatch, dp);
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
        experts,
        chunks,
        settings.get(key("zero")),
        sequence,
        microBatch,
        microBatches);
  }

  List<Long> groupSizes(Settings settings, Recipe.Framework framework) {
    int tp = settings.get(key("tp"));
    int ep = settings.get(key("ep"));
    return ParallelLayout.groupSizes(tp, ep == 1 ? 1 : (long) ep * expertTp(settings, framework));
  }

  private int expertTp(Settings settings, Recipe.Framework framework) {
    int tp = settings.get(key("tp"));
    return settings
        .get(expertTp)
        .orElse(
            framework == Recipe.Framework.FSDP
                ? tp
                : tp / IntMath.gcd(tp, settings.get(key("ep"))));
  }

  boolean countsMicroBatches(Settings settings) {
    return settings.isGiven(key("micro-batches")) && !settings.isGiven(key("global-batch"));
  }

  /**
   * All GPUs, unless the scenario fixes the number of replicas, or fixes each replica's batch so
   * that any number fits.
   */
  private int gpusUsed(Settings settings, ParallelLayout.ExpertSplit experts, int available) {
    double replica =
        (double) settings.get(key("tp")) * settings.get(key("cp")) * settings.get(key("pp"));
    if (settings.isGiven(key("dp"))) {
      if (replica * settings.get(key("dp")) > available) {
        throw settings.refuse(
            key("dp"),
            "tp, cp, pp and dp multiply to more than the " + Words.count(available) + " GPUs");
      }
      return (int) (replica * settings.get(key("dp")));
    }
    long held = (long) experts.ep() * experts.tp();
    double unit =
        replica
            * held
            / LongMath.gcd((long) settings.get(key("tp")) * settings.get(key("cp")), held);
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
              + " replicas");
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

  Key<?> interleave() {
    return interleave;
  }

  Key<Integer> key(String name) {
    return Objects.requireNonNull(counts.get(name));
  }

  /**
   * Megatron's expert groups take up the tensor ranks, so that each expert is cut as little as can
   * be.
   */
  private ParallelLayout.ExpertSplit expertSplit(
      Settings settings, TransformerModel model, Recipe recipe) {
    int tp = settings.get(key("tp"));
    int ep = divisor(settings, "ep", model.experts().count(), "experts");
    if (model.experts().count() == 1) {
      return new ParallelLayout.ExpertSplit(1, tp, false);
    }
    int cut = expertTp(settings, recipe.framework());
    if (tp % cut != 0) {
      throw settings.refuse(expertTp, cut + " does not divide the " + tp + " tensor ranks");
    }
    return new ParallelLayout.ExpertSplit(ep, cut, ep > 1 && settings.get(expertOverlap));
  }
}
