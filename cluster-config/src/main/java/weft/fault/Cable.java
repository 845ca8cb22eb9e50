package weft.fault;

/**
 * A link, named by one of its ends.
 *
 * @param member one link of an NVLink bundle, or {@link #WHOLE}
 */
public record Cable(int device, int port, int member) {
  public static final int WHOLE = -1;
}
