package weft.live;

/** A well-formed request that cannot be met as things stand. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Kind kind;

  /** Why not. */
  public enum Kind {
    UNKNOWN,
    WRONG_STATE,
    TOO_LARGE,
    TOO_MANY
  }

  public Refusal(Kind kind, String cause) {
    super(cause);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
