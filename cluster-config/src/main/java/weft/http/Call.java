package weft.http;

/**
 * Has no use. Copies of the first release's example extension import it, and must still compile.
 */
public final class Call {
  private Call() {}
}
