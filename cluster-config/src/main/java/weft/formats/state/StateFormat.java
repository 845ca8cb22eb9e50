package weft.formats.state;

import java.util.List;
import java.util.function.Consumer;
import weft.input.TextFile;

/** The files that a fabric's state can be read from. */
public enum StateFormat {
  CSV,
  IBLINKINFO,
  IBDIAGNET;

  public List<PortReading> read(TextFile file, Consumer<String> warnings) {
    return switch (this) {
      case CSV -> StateTable.read(file, warnings);
      case IBLINKINFO -> IbLinkInfoReader.read(file);
      case IBDIAGNET -> IbDiagnetReader.read(file, warnings);
    };
  }
}
