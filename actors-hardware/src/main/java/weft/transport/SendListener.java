package weft.transport;

/** Hears what becomes of a GPU's messages. */
public interface SendListener {
  void onSent(long tag, long tailPs);

  void onAcknowledged(long tag);
}
