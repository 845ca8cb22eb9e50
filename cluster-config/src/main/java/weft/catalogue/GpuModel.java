package weft.catalogue;

/**
 * The GPUs of the catalogue, with their assumed memory in GB, dense 16-bit TFLOP/s and memory GB/s.
 */
public enum GpuModel {
  P100(16, 21, 732),
  V100(32, 125, 900),
  A100(80, 312, 2039),
  H100(80, 989, 3350),
  H200(141, 989, 4800),
  GH200(96, 989, 4000),
  B200(180, 2250, 8000),
  GB200(186, 2500, 8000),
  TPU_V4(32, 275, 1200),
  TPU_V5P(95, 459, 2765),
  TPU_V7(192, 2307, 7370);

  private final int memoryGb;
  private final int tflops;
  private final int memoryGbs;

  GpuModel(int memoryGb, int tflops, int memoryGbs) {
    this.memoryGb = memoryGb;
    this.tflops = tflops;
    this.memoryGbs = memoryGbs;
  }

  public long memoryBytes() {
    return memoryGb * 1_000_000_000L;
  }

  public double tflops() {
    return tflops;
  }

  public double memoryBytesPerPs() {
    return memoryGbs / 1e3;
  }
}
