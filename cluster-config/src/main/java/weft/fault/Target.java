package weft.fault;

import java.util.List;

/**
 * What a fault strikes.
 *
 * @param name as output gives it, or what was drawn
 * @param gpus those struck directly; none for a link or a switch
 * @param state what a file of the fabric's state says of it; empty if the fault is not from one
 */
public record Target(String name, List<Cable> cables, List<Integer> gpus, String state) {
  public Target(String name, List<Cable> cables, List<Integer> gpus) {
    this(name, cables, gpus, "");
  }
}
