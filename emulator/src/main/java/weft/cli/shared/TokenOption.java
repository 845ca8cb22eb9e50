package weft.cli.shared;

import java.util.Optional;
import picocli.CommandLine.Option;
import weft.input.BadInputException;

/** The secret that a server, its workers and its clients share. */
public final class TokenOption {
  @Option(
      names = "--token",
      paramLabel = "SECRET",
      description = "The server's token. Prefer WEFT_TOKEN, which other users cannot see.")
  private String token = System.getenv().getOrDefault("WEFT_TOKEN", "");

  public Optional<String> get() {
    String secret = token.strip();
    if (!secret.matches("[\\w.~+/-]{0,256}=*")) {
      throw new BadInputException(
          "the token", "use at most 256 letters, digits and the signs . _ ~ + / -");
    }
    return Optional.of(secret).filter(given -> !given.isEmpty());
  }
}
