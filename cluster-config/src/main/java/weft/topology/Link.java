package weft.topology;

/**
 * The far end of a port.
 *
 * @param width physical links that hardware stripes over as one; parallel fabric links are separate
 *     ports
 */
public record Link(int peer, int peerPort, Medium medium, int width) {}
