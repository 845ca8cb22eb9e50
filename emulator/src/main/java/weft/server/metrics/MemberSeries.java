package weft.server.metrics;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.Consumer;
import weft.runtime.shard.WorkCounters;

/** The health of one JVM, and the work of the shards that it holds. */
public record MemberSeries(WorkCounters work) implements Consumer<Exporter.Rows> {
  @Override
  public void accept(Exporter.Rows rows) {
    Runtime jvm = Runtime.getRuntime();
    rows.counter(
        "member.chunk.hops", "Chunks times the links they crossed", (double) work.chunkHops());
    rows.counter(
        "member.barrier.wait.seconds",
        "Wall time that shards waited for others, in sum",
        work.barrierWaitSeconds());
    rows.gauge("member.devices", "Device actors", (double) work.devices());
    rows.gauge(
        "member.emulated.seconds", "Emulated time of the latest run", work.emulatedSeconds());
    rows.gauge(
        "member.heap.used.bytes",
        "Heap in use, garbage included",
        (double) (jvm.totalMemory() - jvm.freeMemory()));
    rows.gauge("member.heap.max.bytes", "The heap's limit", (double) jvm.maxMemory());
    rows.counter(
        "member.gc.seconds",
        "Wall time in garbage collection",
        ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                .sum()
            / 1e3);
  }
}
