package weft.transport;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The bytes that one message is missing at its receiver, and the state of their recovery. */
final class MissingBytes {
  final long timer;

  /** A copy of the first lost chunk, from which requests are made. */
  final int template;

  final Set<Integer> faults = new TreeSet<>();

  /**
   * For go-back-N: a chunk with fewer rewinds was sent before the last request arrived, and causes
   * no new request.
   */
  int awaitedRewinds;

  long progressPs;
  int timeouts;

  private final RangeSet<Long> missing = TreeRangeSet.create();
  private final RangeSet<Long> unrequested = TreeRangeSet.create();

  MissingBytes(long timer, int template, int rewinds, long nowPs) {
    this.timer = timer;
    this.template = template;
    this.awaitedRewinds = rewinds;
    this.progressPs = nowPs;
  }

  /** Marks a range as missing. */
  void add(long from, long to) {
    missing.add(Range.closedOpen(from, to));
  }

  /** Marks the missing bytes of this range as needing a new request. */
  void markUnrequested(long from, long to) {
    unrequested.addAll(missing.subRangeSet(Range.closedOpen(from, to)));
  }

  /** Takes in a retransmission, and returns how many of its bytes were missing. */
  long fill(long from, long to) {
    Range<Long> stretch = Range.closedOpen(from, to);
    long bytes =
        missing.subRangeSet(stretch).asRanges().stream()
            .mapToLong(range -> range.upperEndpoint() - range.lowerEndpoint())
            .sum();
    missing.remove(stretch);
    unrequested.remove(stretch);
    return bytes;
  }

  boolean isClosed() {
    return missing.isEmpty();
  }

  long firstMissing() {
    return missing.span().lowerEndpoint();
  }

  /**
   * Returns the missing ranges before an offset that have not been requested, and marks them as
   * requested.
   */
  List<Range<Long>> request(long before) {
    RangeSet<Long> due = unrequested.subRangeSet(Range.lessThan(before));
    List<Range<Long>> stretches = List.copyOf(due.asRanges());
    due.clear();
    return stretches;
  }
}
