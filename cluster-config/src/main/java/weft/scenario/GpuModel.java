package weft.scenario;

/** The GPUs of the catalogue, with their assumed memory in GB and dense 16-bit TFLOP/s. */
public enum GpuModel {
  P100(16, 21),
  V100(32, 125),
  A100(80, 312),
  H100(80, 989),
  H200(141, 989),
  GH200(96, 989),
  B200(180, 2250),
  GB200(186, 2500),
  TPU_V4(32, 275),
  TPU_V5P(95, 459),
  TPU_V7(192, 2307);

  private final int memoryGb;
  private final int tflops;

  GpuModel(int memoryGb, int tflops) {
    this.memoryGb = memoryGb;
    this.tflops = tflops;
  }

  public long memoryBytes() {
    return memoryGb * 1_000_000_000L;
  }

  double tflops() {
    return tflops;
  }
}
