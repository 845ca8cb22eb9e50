package weft.workload.serving;

import java.util.List;

/**
 * Where a request's time goes. The router logs each as a flow, whose id holds the request and the
 * phase.
 */
enum RequestPhase {
  /** Waiting for a replica, for a place in its batch, or for room in its cache. */
  QUEUED,
  PREFILL,

  /** Waiting for room in a decode replica, and for the cache to get there. */
  HANDOVER,
  DECODE,

  /** The phase in which its replica was lost. All its time until then was in vain. */
  DROPPED,

  /** The phase in which it was given up. */
  FAILED;

  private static final List<RequestPhase> ALL = List.of(values());

  long idOf(int request) {
    return (long) request * ALL.size() + ALL.indexOf(this);
  }

  static RequestPhase of(long id) {
    return ALL.get((int) (id % ALL.size()));
  }

  static int requestOf(long id) {
    return (int) (id / ALL.size());
  }
}
