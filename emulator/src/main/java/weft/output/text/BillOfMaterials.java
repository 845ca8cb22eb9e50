package weft.output.text;

import java.util.Locale;
import java.util.stream.Collectors;
import weft.inventory.Inventory;
import weft.scenario.spec.ClusterSpec;

/** A cluster's parts as CSV. */
public final class BillOfMaterials {
  private BillOfMaterials() {}

  public static String csvOf(ClusterSpec cluster) {
    return Inventory.of(cluster).lines().stream()
        .map(
            line ->
                String.format(
                    Locale.ROOT,
                    "%s,%s,%d,%.2f,%.2f,%.1f\n",
                    line.part(),
                    line.tier(),
                    line.item().count(),
                    line.item().usd() / line.item().count(),
                    line.item().usd(),
                    line.item().watts()))
        .collect(Collectors.joining("", "part,tier,count,unit_usd,total_usd,total_w\n", ""));
  }
}
