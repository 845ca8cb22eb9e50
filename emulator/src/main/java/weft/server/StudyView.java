package weft.server;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sweep, a plan or a campaign, as the page shows it.
 *
 * @param status running, or a result's
 * @param runsDone of {@code runs}, which may still grow
 */
record StudyView(
    int id,
    Kind kind,
    String name,
    String submitted,
    String status,
    int runsDone,
    int runs,
    @Nullable String reason,
    @Nullable Found found) {
  /** The command that it stands for. */
  enum Kind {
    @JsonProperty("sweep")
    SWEEP,
    @JsonProperty("plan")
    PLAN,
    @JsonProperty("campaign")
    CAMPAIGN
  }

  /** Its answer. {@code table} has the headings and then each row, and {@code plot} is SVG. */
  record Found(List<String> warnings, List<List<String>> table, String notes, String plot) {}

  StudyView ended(String end, @Nullable String why, @Nullable Found answer) {
    return new StudyView(id, kind, name, submitted, end, runsDone, runs, why, answer);
  }

  StudyView counting(int moreDone, int moreRuns) {
    return new StudyView(
        id, kind, name, submitted, status, runsDone + moreDone, runs + moreRuns, reason, found);
  }
}
