package weft.api;

import weft.input.BadInputException;

/** A scenario that Weft refuses. The message has the place, the cause and the likely fix. */
public final class ScenarioException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ScenarioException(BadInputException cause) {
    super(cause.getMessage(), cause);
  }
}
