package weft.program;

import java.util.Optional;

/** Hands out the programs of the job's current attempt. */
public interface ProgramSource {
  /** Empty for a GPU that has no part in it. */
  Optional<RankProgram> programFor(int gpu);
}
