package weft.catalogue;

/** What carries a link's signal, which sets its energy and its price. */
public enum Cabling {
  CHIPLET,
  COPPER,
  OPTICAL
}
