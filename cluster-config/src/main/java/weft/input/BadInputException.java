package weft.input;

/** Input that Weft refuses. The message is complete: place, cause and likely fix. */
public final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Refuses what stands at {@code place}, such as {@code ring.conf:4}. */
  public BadInputException(String place, String cause) {
    super(place + ": " + cause);
  }
}
