package weft.cli;

import picocli.CommandLine.Command;
import weft.scenario.read.KeyReference;

/** {@code weft keys}. */
@Command(name = "keys", description = "Lists every key of a scenario, with its range and default.")
final class KeysCommand implements Runnable {
  @Override
  public void run() {
    System.out.print(KeyReference.page());
  }
}
