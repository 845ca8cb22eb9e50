package weft.scenario.spec;

import java.util.Map;
import weft.catalogue.Cabling;

/**
 * What the fabric's links are made of. It sets their price and power, and no time.
 *
 * @param byTier for tiers such as {@code gpu-leaf}
 * @param breakout the links that share a port of a switch, or of a NIC
 * @param twinPort whether a switch's transceiver serves two of its ports
 * @param doublingPrice how many times as much a transceiver of twice the speed costs
 */
public record FabricCables(
    Cabling usual,
    Map<String, Cabling> byTier,
    int breakout,
    boolean twinPort,
    double doublingPrice) {
  /** Only light goes through an optical switch. */
  public Cabling of(String tier) {
    return tier.endsWith("-ocs") ? Cabling.OPTICAL : byTier.getOrDefault(tier, usual);
  }
}
