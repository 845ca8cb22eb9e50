package weft.inventory;

import com.google.common.collect.Maps;
import com.google.common.math.DoubleMath;
import com.google.common.math.LongMath;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import weft.catalogue.Cabling;
import weft.input.Words;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.FabricCables;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.units.Bandwidth;

/** The walk over a cluster's wiring that fills its {@link Inventory}. */
final class InventoryCounter {
  /** The prices of optical links are given for this speed. */
  private static final double PRICED_GBPS = 400;

  /**
   * Of the price of such a link, the fibre's share. Its two transceivers have the rest. Assumed.
   */
  private static final double FIBRE_SHARE = 0.05;

  final List<Inventory.Line> lines = new ArrayList<>();
  final Map<Inventory.Part, Inventory.Item> parts = new EnumMap<>(Inventory.Part.class);
  final Map<Cabling, Long> cables = new EnumMap<>(Cabling.class);
  long transceivers;

  private final ClusterSpec cluster;
  private final Topology topology;

  /** Links that are alike, seen from one of their ends. */
  private record LinkKind(DeviceKind own, DeviceKind peer, Medium medium, double gbps) {
    String tier() {
      return Words.of(own) + "-" + Words.of(peer);
    }
  }

  InventoryCounter(ClusterSpec cluster) {
    this.cluster = cluster;
    topology = cluster.topology();
    Map<LinkKind, Long> links = new LinkedHashMap<>();
    for (DeviceKind kind : DeviceKind.values()) {
      Map<LinkKind, Long> ends = new LinkedHashMap<>();
      for (int device = topology.first(kind);
          device < topology.first(kind) + topology.count(kind);
          device++) {
        addLinksOf(device, ends, links);
      }
      countDevices(kind, ends);
    }
    links.forEach(this::countLinks);
  }

  private void addLinksOf(int device, Map<LinkKind, Long> ends, Map<LinkKind, Long> links) {
    for (int port = 0; port < topology.ports(device); port++) {
      Link link = topology.link(device, port);
      if (link != null) {
        LinkKind kind =
            new LinkKind(
                topology.kind(device),
                topology.kind(link.peer()),
                link.medium(),
                topology
                        .specOf(device, port)
                        .map(LinkSpec::speed)
                        .orElse(cluster.speedOf(link.medium()))
                        .bitsPerSecond()
                    / 1e9);
        ends.merge(kind, (long) link.width(), Long::sum);
        if (link.peer() > device && link.medium() != Medium.PCIE) {
          links.merge(kind, (long) link.width(), Long::sum);
        }
      }
    }
  }

  private void countDevices(DeviceKind kind, Map<LinkKind, Long> ends) {
    int count = topology.count(kind);
    String name = Words.of(kind);
    double portGbps = gbpsOf(ends);
    switch (kind) {
      case GPU ->
          countGpus(
              count, portGbps, gbpsOf(Maps.filterKeys(ends, end -> end.medium == Medium.FABRIC)));
      case NVSWITCH ->
          add(
              Inventory.Part.NVSWITCHES,
              name,
              "",
              count,
              ratings -> switching(ratings, ratings.nvSwitch(), count, portGbps));
      case LEAF, SPINE, CORE, GATEWAY, FRONT ->
          add(
              kind == DeviceKind.FRONT
                  ? Inventory.Part.FRONT_END_SWITCHES
                  : Inventory.Part.SWITCHES,
              "switch",
              name,
              count,
              ratings -> switching(ratings, ratings.fabricSwitch(), count, portGbps));
      case OCS -> {
        long ports = ends.values().stream().mapToLong(Long::longValue).sum();
        add(
            Inventory.Part.OCS_PORTS,
            "ocs port",
            name,
            ports,
            ratings -> ratings.ocsPort() * ports);
      }
      case STORAGE ->
          add(
              Inventory.Part.STORAGE,
              "storage server",
              "",
              count,
              ratings -> ratings.storage() * count);
      case HOST -> {
        // A server's own NIC is in its GPUs' figures.
      }
    }
  }

  private void countGpus(int count, double portGbps, double nicGbps) {
    add(Inventory.Part.GPUS, "gpu", "", count, ratings -> ratings.gpu() * count);
    if (nicGbps > 0 && cluster.costUsd().nicPerGbps() > 0) {
      add(
          Inventory.Part.NICS,
          "nic",
          "",
          IntStream.range(0, count).filter(gpu -> topology.nicOwner(gpu) == gpu).count(),
          ratings -> ratings.nicPerGbps() * nicGbps);
    }
    if (topology.isDirect()
        && cluster.powerW().switchPerGbps() + cluster.costUsd().switchPerGbps() > 0) {
      add(
          Inventory.Part.ROUTERS,
          "router",
          "",
          count,
          ratings -> ratings.switchPerGbps() * portGbps);
    }
  }

  private void countLinks(LinkKind kind, long links) {
    Cabling cabling =
        switch (kind.medium) {
          case FABRIC -> cluster.cables().of(kind.tier());
          case NVLINK -> cluster.nvlink().orElseThrow().cabling();
          default -> Cabling.OPTICAL;
        };
    // Light goes through an OCS as it is, so a fibre to one has a transceiver at one end only.
    int litEnds = kind.peer == DeviceKind.OCS ? 1 : 2;
    ToDoubleFunction<ClusterSpec.Ratings> byRate =
        ratings ->
            links
                * litEnds
                / 2.0
                * ratings
                    .fabricLink()
                    .filter(each -> kind.medium == Medium.FABRIC)
                    .orElse(ratings.linkPerGbps().getOrDefault(cabling, 0.0) * kind.gbps);
    cables.merge(cabling, links, Long::sum);
    if (kind.medium == Medium.FABRIC && cabling == Cabling.OPTICAL) {
      countOptics(kind, links, byRate.applyAsDouble(cluster.powerW()) / litEnds);
    } else {
      transceivers += cabling == Cabling.OPTICAL ? litEnds * links : 0;
      add(
          Inventory.Part.linksOf(kind.medium),
          Words.of(cabling) + " link of " + speedOf(kind.gbps),
          kind.tier(),
          links,
          byRate);
    }
  }

  /**
   * The fibres of one kind of link, and the transceivers at each end. A stated price of a link is
   * that at its own speed.
   */
  private void countOptics(LinkKind kind, long links, double wattsAtEachEnd) {
    FabricCables optics = cluster.cables();
    double linkUsd =
        cluster
            .costUsd()
            .fabricLink()
            .orElse(
                cluster.costUsd().linkPerGbps().getOrDefault(Cabling.OPTICAL, 0.0) * PRICED_GBPS);
    double pricedGbps = cluster.costUsd().fabricLink().isPresent() ? kind.gbps : PRICED_GBPS;
    add(
        Inventory.Part.FABRIC_LINKS,
        new Inventory.Line(
            "fibre", kind.tier(), new Inventory.Item(links, 0, links * FIBRE_SHARE * linkUsd)),
        links);
    for (DeviceKind end :
        kind.peer == DeviceKind.OCS ? List.of(kind.own) : List.of(kind.own, kind.peer)) {
      int linksEach =
          end == DeviceKind.GPU
              ? Math.min(optics.breakout(), topology.nicPorts())
              : optics.breakout() * (optics.twinPort() ? 2 : 1);
      long count = LongMath.divide(links, linksEach, RoundingMode.UP);
      double eachUsd =
          (1 - FIBRE_SHARE)
              / 2
              * linkUsd
              * Math.pow(
                  optics.doublingPrice(), DoubleMath.log2(linksEach * kind.gbps / pricedGbps));
      transceivers += count;
      add(
          Inventory.Part.FABRIC_LINKS,
          new Inventory.Line(
              "transceiver of "
                  + (linksEach > 1 ? linksEach + " x " : "")
                  + speedOf(kind.gbps)
                  + " at the "
                  + (end == DeviceKind.GPU ? "nic" : Words.of(end)),
              kind.tier(),
              new Inventory.Item(count, wattsAtEachEnd, count * eachUsd)),
          0);
    }
  }

  private void add(
      Inventory.Part part,
      String name,
      String tier,
      long count,
      ToDoubleFunction<ClusterSpec.Ratings> sum) {
    if (count > 0) {
      add(
          part,
          new Inventory.Line(
              name,
              tier,
              new Inventory.Item(
                  count,
                  sum.applyAsDouble(cluster.powerW()),
                  sum.applyAsDouble(cluster.costUsd()))),
          count);
    }
  }

  /** The line counts as so many of its kind of part. */
  private void add(Inventory.Part part, Inventory.Line line, long count) {
    lines.add(line);
    parts.merge(
        part,
        new Inventory.Item(count, line.item().watts(), line.item().usd()),
        Inventory.Item::and);
  }

  private static double switching(
      ClusterSpec.Ratings ratings, Optional<Double> each, int count, double portGbps) {
    return each.map(figure -> figure * count).orElse(ratings.switchPerGbps() * portGbps);
  }

  private static double gbpsOf(Map<LinkKind, Long> ends) {
    return ends.entrySet().stream().mapToDouble(end -> end.getValue() * end.getKey().gbps).sum();
  }

  private static Bandwidth speedOf(double gbps) {
    return new Bandwidth(Math.round(gbps * 1e9));
  }
}
