/**
 * Replays jobs that come and go. Between two such changes every job repeats its step at one pace.
 */
@NullMarked
package weft.engine.reuse.replay;

import org.jspecify.annotations.NullMarked;
