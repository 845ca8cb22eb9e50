package weft.server.metrics;

import com.google.common.collect.Lists;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A JVM's metrics. Its sources are read when Prometheus asks, and they only copy what the last
 * sample left, so a scrape never touches a running shard.
 */
public final class Exporter {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final List<Consumer<Rows>> sources;
  private final Map<List<String>, Series> series = new HashMap<>();
  private final Rows rows = new Rows();

  /** One series, and whether the current scrape has given it a value. */
  private static final class Series {
    double value;
    boolean fresh;
    @Nullable Meter meter;
  }

  /** Takes values. Labels are names and values in turn. */
  public final class Rows {
    private Rows() {}

    void gauge(String name, String help, double value, String... labels) {
      put(
          name,
          value,
          labels,
          one ->
              Gauge.builder("weft." + name, one, held -> held.value)
                  .description(help)
                  .tags(labels)
                  .register(registry));
    }

    /** Its name gains {@code _total}. */
    void counter(String name, String help, double value, String... labels) {
      put(
          name,
          value,
          labels,
          one ->
              FunctionCounter.builder("weft." + name, one, held -> held.value)
                  .description(help)
                  .tags(labels)
                  .register(registry));
    }

    private void put(String name, double value, String[] labels, Function<Series, Meter> register) {
      Series one = series.computeIfAbsent(Lists.asList(name, labels), key -> new Series());
      one.meter = one.meter == null ? register.apply(one) : one.meter;
      one.value = value;
      one.fresh = true;
    }
  }

  public Exporter(List<Consumer<Rows>> sources) {
    this.sources = sources;
  }

  /** Prometheus's text format. A series that no source gives any more is dropped. */
  public synchronized String scrape() {
    series.values().forEach(one -> one.fresh = false);
    sources.forEach(source -> source.accept(rows));
    series.values().stream()
        .filter(one -> !one.fresh)
        .forEach(one -> registry.remove(Objects.requireNonNull(one.meter)));
    series.values().removeIf(one -> !one.fresh);
    return registry.scrape();
  }
}
