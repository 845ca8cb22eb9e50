/** The attempts at a job: what happens when its watchdog fires or a phase ends. */
@NullMarked
package weft.engine.recovery;

import org.jspecify.annotations.NullMarked;
