package weft.e2e.support;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/**
 * Replaces standard output or error, so that tests which run at once each capture their own text.
 */
final class ThreadOutput extends OutputStream {
  static final ThreadOutput OUT = new ThreadOutput(System.out, System::setOut);
  static final ThreadOutput ERR = new ThreadOutput(System.err, System::setErr);

  private final PrintStream real;
  private final InheritableThreadLocal<Capture> current = new InheritableThreadLocal<>();

  /** Takes what a thread, and the threads that it starts, write until it is closed. */
  static final class Capture extends ByteArrayOutputStream {
    private volatile boolean closed;

    @Override
    public void close() {
      closed = true;
    }

    String text() {
      return toString(StandardCharsets.UTF_8);
    }
  }

  private ThreadOutput(PrintStream real, Consumer<PrintStream> install) {
    this.real = real;
    install.accept(new PrintStream(this, true, StandardCharsets.UTF_8));
  }

  Capture capture() {
    current.set(new Capture());
    return current.get();
  }

  @Override
  public void write(int value) throws IOException {
    target().write(value);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    target().write(bytes, offset, length);
  }

  private OutputStream target() {
    Capture capture = current.get();
    return capture == null || capture.closed ? real : capture;
  }
}
