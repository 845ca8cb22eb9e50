package weft.scenario;

import weft.settings.Settings;
import weft.units.Bytes;

/** Reads the {@code network} block. */
final class NetworkReader {
  private NetworkReader() {}

  static NetworkSpec read(Settings settings) {
    Bytes buffer = settings.get(Keys.BUFFER);
    Bytes xoff = settings.get(Keys.XOFF).orElse(buffer);
    Bytes xon = settings.get(Keys.XON).orElse(new Bytes(xoff.count() * 4 / 5));
    if (xon.count() > xoff.count()) {
      throw settings.refuse(
          Keys.XON,
          xon
              + " is above the XOFF threshold of "
              + xoff
              + "; lower it, or raise network.pfc.xoff");
    }
    return new NetworkSpec(
        settings.get(Keys.FLOW_CONTROL),
        settings.get(Keys.ROUTING),
        settings.get(Keys.CONGESTION_CONTROL),
        settings.get(Keys.CHUNK),
        settings.get(Keys.NVLINK_CHUNK),
        settings.get(Keys.MTU),
        settings.get(Keys.HEADER),
        buffer,
        xoff,
        xon);
  }
}
