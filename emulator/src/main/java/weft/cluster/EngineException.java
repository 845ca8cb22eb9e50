package weft.cluster;

import java.io.PrintWriter;
import java.io.StringWriter;

/** A run that ended through a fault of Weft or of its JVMs, not of the emulated cluster. */
public final class EngineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean outOfMemory;

  EngineException(String cause, boolean outOfMemory) {
    super(cause);
    this.outOfMemory = outOfMemory;
  }

  public boolean outOfMemory() {
    return outOfMemory;
  }

  static Parcel.Crash describe(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return new Parcel.Crash(trace.toString(), failure instanceof OutOfMemoryError);
  }
}
