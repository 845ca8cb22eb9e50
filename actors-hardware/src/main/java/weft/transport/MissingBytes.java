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
   * Go-back-N: chunks from before this many rewinds were sent in ignorance, and call for no further
   * one.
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

  /** Notes a first transmission that did not count. */
  void add(long from, long to) {
    missing.add(Range.closedOpen(from, to));
  }

  /** Notes that nothing is on its way any more for the missing bytes in this stretch. */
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
   * The missing stretches before an offset that have not been asked for. They now count as asked
   * for.
   */
  List<Range<Long>> request(long before) {
    RangeSet<Long> due = unrequested.subRangeSet(Range.lessThan(before));
    List<Range<Long>> stretches = List.copyOf(due.asRanges());
    due.clear();
    return stretches;
  }
}
