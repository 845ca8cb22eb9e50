package weft.workload.core;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonRootName;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.scenario.read.WorkloadReader;
import weft.scenario.read.WorkloadReaders;

/**
 * The place in a result for a {@link WorkloadReport} of any kind. As an unwrapped property it is
 * one field, named after the kind, or none.
 */
public final class WorkloadBlock {
  private @Nullable WorkloadReport report;

  /** A block without a report. */
  public WorkloadBlock() {}

  public static WorkloadBlock of(Optional<WorkloadReport> report) {
    WorkloadBlock block = new WorkloadBlock();
    block.report = report.orElse(null);
    return block;
  }

  public Optional<WorkloadReport> report() {
    return Optional.ofNullable(report);
  }

  /** The report, for a caller that knows what it ran. */
  public <T extends WorkloadReport> T as(Class<T> type) {
    return type.cast(Objects.requireNonNull(report));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof WorkloadBlock block && Objects.equals(report, block.report);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(report);
  }

  @Override
  public String toString() {
    return String.valueOf(report);
  }

  @JsonAnyGetter
  Map<String, WorkloadReport> fields() {
    return report == null ? Map.of() : Map.of(fieldOf(report.getClass()), report);
  }

  @JsonAnySetter
  @JsonDeserialize(contentUsing = ByFieldName.class)
  void readField(String name, @Nullable WorkloadReport value) {
    report = value == null ? report : value;
  }

  private static String fieldOf(Class<?> reportType) {
    return reportType.getAnnotation(JsonRootName.class).value();
  }

  /** Reads a field as the report of the kind that owns its name, and skips any other field. */
  static final class ByFieldName extends JsonDeserializer<WorkloadReport> {
    @Override
    public @Nullable WorkloadReport deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      for (WorkloadReader reader : WorkloadReaders.ALL) {
        Class<? extends WorkloadReport> type = ((WorkloadKind) reader).reportType();
        if (fieldOf(type).equals(parser.currentName())) {
          return context.readValue(parser, type);
        }
      }
      parser.skipChildren();
      return null;
    }
  }
}
