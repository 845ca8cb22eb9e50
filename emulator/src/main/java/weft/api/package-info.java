/**
 * Weft for Java programs. Every other package is internal, and may change in any release.
 *
 * <pre>{@code
 * try (Emulator emulator = Emulator.start()) {
 *   Experiment first = Experiment.ofFile(Path.of("all-reduce.conf"));
 *   RunResult result = emulator.run(first.with("cluster.gpus", "512"));
 *   System.out.println(result.number("collective.busbw_gbs"));
 * }
 * }</pre>
 *
 * <p>To add a {@link weft.api.CollectiveAlgorithm} or a {@link weft.api.CongestionControl}, name
 * its class in a jar's {@code META-INF/services}, as for any {@link java.util.ServiceLoader}.
 * Scenarios can then use its name, in every JVM that has the jar on its class path.
 */
package weft.api;
