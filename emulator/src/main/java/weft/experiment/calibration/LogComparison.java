package weft.experiment.calibration;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A user's measurements beside the emulated times, as comment lines under an nccl-tests table. */
public record LogComparison(List<Measurement> measured, double[] emulatedUs) {
  private static final long SMALL_BYTES = 64 << 10;

  /** About three times Weft's own error at such sizes. */
  private static final double SLOW_WHEN_LARGE = 1.15;

  private static final double SLOW_WHEN_SMALL = 1.5;

  public String text() {
    StringBuilder text =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "#\n# %10s  %13s  %13s  %7s\n",
                "size",
                "measured (us)",
                "emulated (us)",
                "error"));
    for (int i = 0; i < emulatedUs.length; i++) {
      Measurement row = measured.get(i);
      text.append(
          String.format(
              Locale.ROOT,
              "# %10d  %13.2f  %13.2f  %+6.1f%%\n",
              row.collective().bytes(),
              row.timeUs(),
              emulatedUs[i],
              100 * row.error(emulatedUs[i])));
    }
    text.append(
        String.format(
            Locale.ROOT, "#\n# Mean absolute error: %.1f%%\n", 100 * meanError(row -> true)));
    List<String> findings = new ArrayList<>();
    slowdown(Measurement::isLarge)
        .ifPresent(
            times ->
                judge(
                    times,
                    SLOW_WHEN_LARGE,
                    "64 MiB and more",
                    "a degraded link, PCIe or GPUDirect settings, routing collisions, or another"
                        + " job",
                    findings));
    slowdown(row -> row.collective().bytes() <= SMALL_BYTES)
        .ifPresent(
            times ->
                judge(
                    times,
                    SLOW_WHEN_SMALL,
                    "64 KiB and less",
                    "CPU affinity and power saving, or NCCL_PROTO",
                    findings));
    if (findings.isEmpty()) {
      findings.add(
          slowdown(Measurement::isLarge).isPresent()
              ? "The cluster is as fast as it should be."
              : "Its bandwidth cannot be judged without sizes of 64 MiB and more.");
    }
    findings.forEach(finding -> text.append("# ").append(finding).append('\n'));
    return text.toString();
  }

  /** The mean of the absolute errors of some rows; 0 if there are none. */
  public double meanError(Predicate<Measurement> among) {
    return indices(among)
        .mapToDouble(i -> Math.abs(measured.get(i).error(emulatedUs[i])))
        .average()
        .orElse(0);
  }

  private static void judge(
      double times, double limit, String sizes, String causes, List<String> findings) {
    if (times > limit) {
      findings.add(
          String.format(
              Locale.ROOT,
              "SLOWER THAN IT SHOULD BE: sizes of %s take %.2f times as long. Look for %s.",
              sizes,
              times,
              causes));
    } else if (times < 1 / limit) {
      findings.add(
          String.format(
              Locale.ROOT,
              "Faster than the preset: sizes of %s take %.2f times as long. Is it the right preset,"
                  + " or is SHARP on?",
              sizes,
              times));
    }
  }

  /** The median of measured over emulated, which a few noisy sizes do not move. */
  private OptionalDouble slowdown(Predicate<Measurement> among) {
    double[] ratios =
        indices(among)
            .mapToDouble(i -> measured.get(i).timeUs() / emulatedUs[i])
            .sorted()
            .toArray();
    return ratios.length == 0
        ? OptionalDouble.empty()
        : OptionalDouble.of(ratios[ratios.length / 2]);
  }

  private IntStream indices(Predicate<Measurement> among) {
    return IntStream.range(0, emulatedUs.length).filter(i -> among.test(measured.get(i)));
  }
}
