package weft.input;

/** A value that cannot be read, thrown by code that does not know where the value was written. */
public final class BadValueException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public BadValueException(String cause) {
    super(cause);
  }

  /** The same refusal, with its place and what the value was meant for. */
  public BadInputException at(String place, String subject) {
    return new BadInputException(place, subject + ": " + getMessage());
  }
}
