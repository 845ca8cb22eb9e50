package weft.server.http;

import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Optional;
import weft.input.BadInputException;

/**
 * Where a JVM listens, and who may call it.
 *
 * @param port 0 for any free one
 */
public record ListenAddress(InetAddress host, int port, Optional<String> token) {
  public ListenAddress {
    if (!host.isLoopbackAddress() && token.isEmpty()) {
      throw new BadInputException(
          "--host " + host.getHostAddress(),
          "other hosts can reach this address, so it needs a token; set WEFT_TOKEN to a secret of"
              + " your choice");
    }
  }

  /** The address by which others reach it: its own, or one of the host's if it listens on all. */
  public InetAddress reachable() {
    if (!host.isAnyLocalAddress()) {
      return host;
    }
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(address -> address instanceof Inet4Address && !address.isLoopbackAddress())
          .findFirst()
          .orElse(InetAddress.getLoopbackAddress());
    } catch (SocketException e) {
      throw new UncheckedIOException(e);
    }
  }
}
