package weft.formats.cluster;

import java.util.function.Consumer;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;

/** The files that a cluster can be read from. A new one is a reader, and a line here. */
public enum ClusterFormat {
  HTSIM,
  HPCC,
  SIMAI,
  IBNETDISCOVER,
  SLURM;

  public Netlist read(TextFile file, HostLayout layout, Consumer<String> warnings) {
    Netlist netlist =
        switch (this) {
          case HTSIM -> HtsimTopologyReader.read(file, warnings);
          case HPCC, SIMAI -> Ns3Reader.read(file, this == SIMAI, warnings);
          case IBNETDISCOVER -> IbNetDiscoverReader.read(file, layout, warnings);
          case SLURM -> SlurmReader.read(file, warnings);
        };
    if (netlist.hosts.isEmpty()) {
      throw new BadInputException(
          file.name(),
          "no GPUs were found; is the file whole, and is its format " + Words.of(this) + "?");
    }
    return netlist;
  }
}
