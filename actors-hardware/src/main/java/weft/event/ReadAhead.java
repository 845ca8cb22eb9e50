package weft.event;

import org.jspecify.annotations.Nullable;

/**
 * Brings state into the processor's cache before it is needed. A large cluster does not fit there,
 * and an event follows a chain of a dozen objects, each a wait for memory. So the engine walks the
 * chains of many events together, one link deeper in each pass, and the waits overlap.
 *
 * <p>A {@code readAhead} method reads its own object's fields and, while it has depth left, calls
 * the objects that the event will go on to. It changes nothing, so a wrong guess costs only time.
 */
public final class ReadAhead {
  /** Read by nothing. */
  @SuppressWarnings("UnusedVariable")
  private static long kept;

  /** Not final, or the compiler would see that no field is equal to it, and drop the load. */
  private static Object unknown = new Object();

  private ReadAhead() {}

  /** Java has no instruction to prefetch, so this keeps the loads of a value from being dropped. */
  public static void touch(long value) {
    if (value == Long.MIN_VALUE + 1) {
      kept = value;
    }
  }

  /** Keeps the load of a reference, without following it. */
  @SuppressWarnings("ReferenceEquality")
  public static void touch(@Nullable Object reference) {
    if (reference == unknown) {
      kept++;
    }
  }

  /** Reads the beginning of an object, whatever its class. */
  public static void touchHeader(Object object) {
    if (object instanceof ReadAhead) {
      kept++;
    }
  }
}
