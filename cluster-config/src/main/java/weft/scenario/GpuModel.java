package weft.scenario;

/** The GPUs of the catalogue, with their assumed memory in GB. */
public enum GpuModel {
  A100(80),
  H100(80),
  H200(141),
  B200(180),
  GB200(186);

  private final int memoryGb;

  GpuModel(int memoryGb) {
    this.memoryGb = memoryGb;
  }

  public long memoryBytes() {
    return memoryGb * 1_000_000_000L;
  }
}
