package weft.port;

import org.jspecify.annotations.Nullable;
import weft.topology.Link;

/** The statistics and the rare state of a port or a lane. A chunk that cuts through needs none. */
final class PortDetails {

  long queueChangedPs;
  long recentQueueBytes;
  long contendedPs;

  /** The part of the lane's held bytes that is in the headroom, and not in the shared pool. */
  long headroomBytes;

  long heldAtPauseBytes;
  long stoppedAtPs;
  long stoppedPs;
  long pausesReceived;
  long marks;
  long droppedBytes;
  long earlierQueueBytes;
  long aheadUntilPs;
  boolean watchdogSet;
  @Nullable LinkImpairment impairment;

  /** The chip at the other end of an optical circuit. */
  @Nullable Link farEnd;
}
