package weft.formats.traffic;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.settings.Values;
import weft.traffic.Flow;
import weft.traffic.ListedTraffic;
import weft.traffic.Traffic;

/**
 * How large flows are, as HPCC writes it: lines of bytes and the percentage of flows up to that
 * size.
 */
public final class SizeDistribution {
  private static final double ALL_PERCENT = 100;

  private final double[] bytes;
  private final double[] percents;

  private SizeDistribution(double[] bytes, double[] percents) {
    this.bytes = bytes;
    this.percents = percents;
  }

  public static SizeDistribution read(TextFile file, Consumer<String> warnings) {
    List<InputLine> all = InputLine.of(file, true).toList();
    List<InputLine> lines =
        all.stream().dropWhile(line -> !line.text().matches("[\\d.+eE,; -]+")).toList();
    all.subList(0, all.size() - lines.size()).forEach(title -> warnings.accept(title.asTitle()));
    if (lines.isEmpty()) {
      throw new BadInputException(file.name(), "there are no lines of \"BYTES PERCENTILE\"");
    }
    double[] bytes = new double[lines.size()];
    double[] percents = new double[lines.size()];
    for (int row = 0; row < lines.size(); row++) {
      InputLine line = lines.get(row);
      if (line.words().size() != 2) {
        throw line.isNot("\"BYTES PERCENTILE\"");
      }
      bytes[row] = line.value("the size", line.words().get(0), Values.number(0, 1e12));
      percents[row] =
          line.value("the percentile", line.words().get(1), Values.number(0, ALL_PERCENT));
      if (row > 0 && (bytes[row] < bytes[row - 1] || percents[row] < percents[row - 1])) {
        throw line.refuse("this is below the line before; sizes and percentiles must both rise");
      }
    }
    if (percents[lines.size() - 1] != ALL_PERCENT) {
      throw lines
          .get(lines.size() - 1)
          .refuse("the last percentile is not 100; is the file cut short, or in shares of 1?");
    }
    return new SizeDistribution(bytes, percents);
  }

  /** Between two lines, sizes are spread evenly. */
  public double meanBytes() {
    return Math.max(
        1,
        IntStream.range(0, bytes.length)
                .mapToDouble(
                    row ->
                        (bytes[row] + bytes[Math.max(0, row - 1)])
                            / 2
                            * (percents[row] - (row == 0 ? 0 : percents[row - 1])))
                .sum()
            / ALL_PERCENT);
  }

  /**
   * Flows between random GPUs, each of which starts them as a Poisson process, and at least one.
   */
  public Traffic among(int gpus, double bytesPerPs, long durationPs, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double meanGapPs = meanBytes() / bytesPerPs / gpus;
    List<Flow> flows = new ArrayList<>();
    for (double ps = 0;
        ps < durationPs;
        ps -= meanGapPs * StrictMath.log(1 - random.nextDouble())) {
      int src = random.nextInt(gpus);
      int dst = (src + 1 + random.nextInt(gpus - 1)) % gpus;
      flows.add(
          new Flow(
              flows.size(),
              src,
              dst,
              sizeAt(random.nextDouble(ALL_PERCENT)),
              0,
              (long) ps,
              Flow.NO_TRIGGER,
              Flow.NO_TRIGGER,
              Flow.NO_TRIGGER));
    }
    return new ListedTraffic(flows, List.of());
  }

  private long sizeAt(double percent) {
    int found = Arrays.binarySearch(percents, percent);
    int above = found >= 0 ? found : -found - 1;
    return Math.max(
        1,
        Math.round(
            found >= 0 || above == 0
                ? bytes[above]
                : bytes[above - 1]
                    + (bytes[above] - bytes[above - 1])
                        * (percent - percents[above - 1])
                        / (percents[above] - percents[above - 1])));
  }
}
