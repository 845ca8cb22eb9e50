package weft.server.http;

/** A well-formed request that cannot be met as things stand. */
public final class RefusedRequestException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Reason kind;

  /** Why the request is refused. */
  public enum Reason {
    UNKNOWN,
    WRONG_STATE,
    TOO_LARGE,
    TOO_MANY,
    /** A key has been used for another request. */
    KEY_REUSED,
    /** Nothing was changed, and the request may succeed later. */
    NOT_NOW,
    NO_ROOM,
    DAMAGED
  }

  public RefusedRequestException(Reason kind, String cause) {
    super(cause);
    this.kind = kind;
  }

  public Reason kind() {
    return kind;
  }
}
