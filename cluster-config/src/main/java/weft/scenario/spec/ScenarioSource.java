package weft.scenario.spec;

import java.util.List;
import weft.input.TextFile;

/**
 * A scenario with every default written out, and the files it names. This is what travels to other
 * JVMs and what a run folder keeps.
 *
 * @param name the file it came from, for messages
 * @param files each named by the file name that {@code text} uses for it
 */
public record ScenarioSource(String name, String text, List<TextFile> files) {}
