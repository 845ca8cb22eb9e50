package weft.fault;

import java.util.List;

/**
 * What a fault strikes.
 *
 * @param name as the user wrote it, or what was drawn
 * @param gpus those struck directly; none for a link or a switch
 */
public record Target(String name, List<Cable> cables, List<Integer> gpus) {}
