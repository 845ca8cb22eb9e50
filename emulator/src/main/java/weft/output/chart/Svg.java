package weft.output.chart;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.Locale;
import org.apache.commons.text.StringEscapeUtils;

/** The text of an SVG file, put together shape by shape. */
public final class Svg {
  public static final List<String> COLOURS =
      List.of("#1f6fd0", "#e0761b", "#1a9c6b", "#b23fa5", "#c23b3b", "#7a7a1e", "#555555");

  private final StringBuilder body = new StringBuilder();

  /** Adds markup. Users' text belongs in {@link #text}, or must be {@link #escape}d. */
  @FormatMethod
  public Svg add(String pattern, Object... values) {
    body.append(String.format(Locale.ROOT, pattern, values)).append('\n');
    return this;
  }

  /** {@code anchor} is start, middle or end. */
  public Svg text(double x, double y, String anchor, String text) {
    return add("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, escape(text));
  }

  public Svg heading(double x, double y, String text) {
    return add(
        "<text x='%.1f' y='%.1f' font-size='10' font-weight='bold'>%s</text>", x, y, escape(text));
  }

  public Svg line(double fromX, double fromY, double toX, double toY, String colour, double width) {
    return add(
        "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-width='%.2f'/>",
        fromX, fromY, toX, toY, colour, width);
  }

  /** Adds another drawing, with its origin at a point. */
  public Svg place(double x, double y, Svg other) {
    return add("<g transform='translate(%.1f %.1f)'>\n%s</g>", x, y, other.body);
  }

  public String document(int width, int height, double zoom) {
    return String.format(
        Locale.ROOT,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %d %d'"
            + " font-family='sans-serif' font-size='9' fill='#333'>\n"
            + "<rect width='100%%' height='100%%' fill='#fff'/>\n"
            + "%s</svg>\n",
        width * zoom,
        height * zoom,
        width,
        height,
        body);
  }

  public static String escape(String text) {
    return StringEscapeUtils.escapeXml10(text);
  }
}
