package weft.output.chart;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Places the labels of points within some bounds, so that none covers another or a point. */
record PointLabels(double left, double top, double right, double bottom) {
  private static final double HEIGHT = 9;
  private static final double DOT = 6;
  private static final int DIRECTIONS = 12;
  private static final int RINGS = 8;

  /** With more labels than these, no room is left for the rest. */
  private static final int MOST = 200;

  private record Box(double x, double y, double width, double height) {
    boolean meets(Box other) {
      return 2 * Math.abs(x - other.x) < width + other.width
          && 2 * Math.abs(y - other.y) < height + other.height;
    }
  }

  /**
   * A label that has to stand apart gets a line to its point. One that finds no room is left out.
   */
  void draw(Svg svg, List<Chart.Point> points) {
    List<Box> taken =
        points.stream()
            .map(point -> new Box(point.x(), point.y(), DOT, DOT))
            .distinct()
            .collect(Collectors.toCollection(ArrayList::new));
    for (Chart.Point point : points.subList(0, Math.min(MOST, points.size()))) {
      IntStream.range(0, RINGS * DIRECTIONS)
          .mapToObj(place -> boxAt(point, place))
          .filter(box -> isInside(box) && taken.stream().noneMatch(box::meets))
          .findFirst()
          .ifPresent(
              box -> {
                taken.add(box);
                double endX =
                    Doubles.constrainToRange(
                        point.x(), box.x - box.width / 2, box.x + box.width / 2);
                double endY =
                    Doubles.constrainToRange(point.y(), box.y - HEIGHT / 2, box.y + HEIGHT / 2);
                if (Math.hypot(endX - point.x(), endY - point.y()) > DOT) {
                  svg.line(point.x(), point.y(), endX, endY, "#999", 0.5);
                }
                svg.text(box.x, box.y + HEIGHT / 3, "middle", point.label());
              });
    }
  }

  /** Places go round the point in widening rings, from its upper right. */
  private static Box boxAt(Chart.Point point, int place) {
    double width = Chart.CHARACTER_WIDTH * point.label().length() + 3;
    double angle = 2 * Math.PI * (place - 1) / DIRECTIONS;
    double reach = DOT + HEIGHT * Math.floorDiv(place, DIRECTIONS);
    return new Box(
        point.x() + Math.cos(angle) * (reach + width / 2),
        point.y() + Math.sin(angle) * (reach + HEIGHT / 2),
        width,
        HEIGHT);
  }

  private boolean isInside(Box box) {
    return box.x - box.width / 2 >= left
        && box.x + box.width / 2 <= right
        && box.y - HEIGHT / 2 >= top
        && box.y + HEIGHT / 2 <= bottom;
  }
}
