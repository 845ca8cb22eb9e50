package weft.formats.cluster;

/** How the hosts of a file become nodes. */
public enum HostLayout {
  /** A node never spans two hosts, unless they are of one NVLink domain. */
  WHOLE,
  /** Every adapter is a GPU. Those of hosts that do not fill a node come last, and share nodes. */
  PACKED
}
