package weft.workload.model;

import weft.scenario.spec.ClusterSpec;
import weft.settings.Key;
import weft.settings.Settings;
import weft.settings.Values;

/**
 * The numbers that a layer's matrix products take, and that are gathered or dispatched for them.
 */
public enum Precision {
  BF16(2),
  FP8(1);

  public static final Key<Precision> KEY =
      new Key<>("workload.precision", Values.choice(Precision.class));

  private final int valueBytes;

  Precision(int valueBytes) {
    this.valueBytes = valueBytes;
  }

  public int valueBytes() {
    return valueBytes;
  }

  /** The scenario's, if its GPUs have it. */
  public static Precision read(Settings settings, ClusterSpec cluster) {
    Precision precision = settings.get(KEY);
    if (precision == FP8 && cluster.gpuModels().stream().anyMatch(gpu -> gpu.fp8Tflops() == 0)) {
      throw settings.refuse(KEY, "this GPU has no FP8; use bf16, or give cluster.gpu-fp8-tflops");
    }
    return precision;
  }
}
