package weft.cluster;

import java.util.concurrent.CompletionStage;
import weft.scenario.ScenarioSource;

/**
 * A run to be started.
 *
 * @param threads shards in each JVM
 * @param withPorts whether the outcome lists every port in use
 * @param cancel completes when the run is to end early
 */
public record RunRequest(
    ScenarioSource source,
    int jvms,
    int threads,
    boolean withPorts,
    ProgressListener progress,
    CompletionStage<?> cancel) {
  /** Hears, a few times a second, how far a run has come. */
  public interface ProgressListener {
    void onProgress(long nowPs, long deliveredBytes);
  }
}
