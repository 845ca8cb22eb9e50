package weft.runtime.shard;

import java.io.PrintWriter;
import java.io.StringWriter;
import weft.runtime.exchange.RunMessage;

/** A run that ended through a fault of Weft or of its JVMs, not of the emulated cluster. */
public final class EngineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean outOfMemory;

  public EngineException(String cause, boolean outOfMemory) {
    super(cause);
    this.outOfMemory = outOfMemory;
  }

  public boolean outOfMemory() {
    return outOfMemory;
  }

  public static RunMessage.Crash describe(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return new RunMessage.Crash(trace.toString(), failure instanceof OutOfMemoryError);
  }
}
