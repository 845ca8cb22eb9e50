package weft.settings;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigIncludeContext;
import com.typesafe.config.ConfigIncluder;
import com.typesafe.config.ConfigIncluderClasspath;
import com.typesafe.config.ConfigIncluderFile;
import com.typesafe.config.ConfigIncluderURL;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import java.io.File;
import java.net.URL;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;

/** Parses users' HOCON within limits, and words its errors as Weft's own. */
public final class Hocon {
  private static final int MAX_MEBIBYTES = 4;
  private static final int MAX_INCLUDES = 32;
  private static final int MAX_SUBSTITUTIONS = 8;
  private static final int MAX_RESOLVE_SECONDS = 3;
  private static final int DEEPEST_BLOCK = 4;
  private static final String CURSOR = "weft-cursor";

  /** Where a key that may have both a value and a block keeps its value. */
  static final String OWN_VALUE = ".own-value";

  /** Text in quotes or a comment; or, as group 1, the key {@code model} before a plain value. */
  private static final Pattern NAMED_MODEL =
      Pattern.compile(
          "\"(?:[^\"\\\\\\n"
              + "]|\\\\.)*+\"|(?:#|//).*|((?<![\\w-])(?i:model))(?=\\s*[=:]\\s*[^\\s{\\[$])");

  private Hocon() {}

  /** Reads a file, with what it includes and with its substitutions made. */
  public static Config read(Path file) {
    return guarded(
        file.toString(),
        () ->
            resolve(
                parseFile(file, new AtomicInteger()),
                file.toString(),
                ConfigResolveOptions.defaults()));
  }

  /** Parses untrusted text, which can reach no file, URL or environment variable. */
  public static Config parse(TextFile text) {
    if (text.text().length() > MAX_MEBIBYTES << 20) {
      throw new BadInputException(
          text.name(), "the text is over the limit of " + MAX_MEBIBYTES + " MiB");
    }
    // An abandoned substitution would go on using memory, which a server cannot afford.
    if (Pattern.compile("\\$\\{|\\+=").matcher(text.text()).results().count() > MAX_SUBSTITUTIONS) {
      throw new BadInputException(
          text.name(),
          "over the limit of "
              + MAX_SUBSTITUTIONS
              + " substitutions; write the values out, or use weft submit");
    }
    return parseAlone(text, ConfigResolveOptions.noSystem());
  }

  private static Config parseAlone(TextFile text, ConfigResolveOptions options) {
    Includes none =
        new Includes(
            name -> {
              throw new BadInputException(
                  text.name(),
                  "include works only in a scenario file; weft submit sends what a file includes");
            },
            text.name());
    return guarded(text.name(), () -> resolve(parse(text, none), text.name(), options));
  }

  /** Reads one {@code --set key=value}. A value is plain text unless it opens as HOCON does. */
  public static Config assignment(String assignment) {
    return assignment(assignment, "--set " + Words.quote(assignment));
  }

  static Config assignment(String assignment, String place) {
    int equals = assignment.indexOf('=');
    if (equals <= 0) {
      throw new BadInputException(place, "write it as key=value, such as cluster.gpus=64");
    }
    String value = assignment.substring(equals + 1).strip();
    String literal = value.matches("(?s)[\\[{\"].*") ? value : ConfigUtil.quoteString(value);
    return parseAlone(
        new TextFile(place, assignment.substring(0, equals) + "=" + literal),
        ConfigResolveOptions.defaults());
  }

  /** A file's values by key, in the order of its lines. */
  public static Map<String, String> values(Path file) {
    return values(read(file));
  }

  private static Map<String, String> values(Config config) {
    Map<String, String> values = new LinkedHashMap<>();
    config.entrySet().stream()
        .sorted(
            Comparator.comparing(
                    (Map.Entry<String, ConfigValue> entry) ->
                        entry.getValue().origin().lineNumber())
                .thenComparing(Map.Entry::getKey))
        .forEach(
            entry ->
                values.put(
                    entry.getKey().replace(OWN_VALUE, ""),
                    entry.getValue().render(ConfigRenderOptions.concise()).replace("\"", "")));
    return values;
  }

  /** Where a value was written, as {@code file:line}. */
  public static String place(ConfigOrigin origin) {
    String source = origin.withLineNumber(-1).description().replaceFirst("^merge of ", "");
    return origin.lineNumber() < 0 || source.startsWith("--set")
        ? source
        : source + ":" + origin.lineNumber();
  }

  private static Config parseFile(Path file, AtomicInteger included) {
    TextFile text = TextFile.read(file, MAX_MEBIBYTES);
    return parse(
        text,
        new Includes(
            name -> {
              if (included.incrementAndGet() > MAX_INCLUDES) {
                throw new BadInputException(
                    text.name(),
                    "over the limit of " + MAX_INCLUDES + " includes; does a file include itself?");
              }
              return parseFile(file.resolveSibling(name), included);
            },
            text.name()));
  }

  private static Config parse(TextFile text, Includes includes) {
    return ConfigFactory.parseString(
        keepingModelNames(text.text().lines().collect(Collectors.joining("\n"))),
        ConfigParseOptions.defaults().setOriginDescription(text.name()).setIncluder(includes));
  }

  /**
   * HOCON drops a value when a block of the same key follows, as in a named model with other
   * layers.
   */
  private static String keepingModelNames(String text) {
    return NAMED_MODEL
        .matcher(text)
        .replaceAll(found -> found.group(1) == null ? "$0" : "$0" + OWN_VALUE);
  }

  /** Substitutions that refer to one another can double at every line, hence the deadline. */
  private static Config resolve(Config config, String name, ConfigResolveOptions options) {
    if (config.isResolved()) {
      return config;
    }
    try {
      return CompletableFuture.supplyAsync(() -> config.resolve(options))
          .orTimeout(MAX_RESOLVE_SECONDS, TimeUnit.SECONDS)
          .join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof ConfigException cause) {
        throw cause;
      }
      throw new BadInputException(
          name, "its ${...} substitutions grow too large; write the values out");
    }
  }

  private static Config guarded(String name, Supplier<Config> parser) {
    try {
      return parser.get();
    } catch (ConfigException e) {
      ConfigOrigin origin = e.origin();
      String message = String.valueOf(e.getMessage());
      String cause = origin == null ? message : message.replace(origin.description() + ": ", "");
      throw new BadInputException(origin == null ? name : place(origin), reword(cause));
    } catch (InvalidPathException e) {
      throw new BadInputException(
          name, "it includes " + Words.quote(e.getInput()) + ", which is no file name");
    } catch (StackOverflowError e) {
      throw new BadInputException(
          name, "its blocks or lists are nested too deeply; a scenario needs five levels at most");
    }
  }

  private static String reword(String cause) {
    Matcher bareWords = Pattern.compile("Key '(.*)' may not be followed by token").matcher(cause);
    if (bareWords.find()) {
      return Words.quote(bareWords.group(1))
          + " is not of the form key = value; begin a title or comment"
          + " with #, and write numbers without commas";
    }
    if (cause.startsWith("Cannot concatenate")) {
      return "a value runs into a block or list; is the value before it missing, or a comma?";
    }
    String line =
        cause
            .replaceFirst(
                "(?s) \\(if you intended.*",
                "; put a value with special characters in double quotes")
            .replaceAll("\\p{Cc}", " ");
    return line.length() > 300 ? line.substring(0, 300) + "..." : line;
  }

  /** The library would skip a missing file in silence, and would fetch a URL. */
  private record Includes(Function<String, Config> sibling, String place)
      implements ConfigIncluder, ConfigIncluderFile, ConfigIncluderURL, ConfigIncluderClasspath {
    @Override
    public ConfigIncluder withFallback(ConfigIncluder fallback) {
      return this;
    }

    @Override
    public ConfigObject include(ConfigIncludeContext context, String name) {
      return sibling.apply(name).root();
    }

    @Override
    public ConfigObject includeFile(ConfigIncludeContext context, File file) {
      return include(context, file.getPath());
    }

    @Override
    public ConfigObject includeURL(ConfigIncludeContext context, URL url) {
      throw new BadInputException(place, "only files can be included, not URLs");
    }

    @Override
    public ConfigObject includeResources(ConfigIncludeContext context, String name) {
      throw new BadInputException(place, "only files can be included, not the class path");
    }
  }

  /** Any text as a value. */
  public static String quoted(String text) {
    return ConfigUtil.quoteString(text);
  }

  /**
   * The path of the block that is open at the end of some text, with a dot after it. Empty if no
   * key can stand there.
   */
  public static Optional<String> blockAtEnd(String text) {
    for (int depth = 0; depth <= DEEPEST_BLOCK; depth++) {
      try {
        return parse(new TextFile("text", text + CURSOR + " = 0\n" + "}".repeat(depth)))
            .entrySet()
            .stream()
            .map(Map.Entry::getKey)
            .filter(path -> path.endsWith(CURSOR))
            .map(path -> path.replace(CURSOR, ""))
            .findFirst();
      } catch (BadInputException e) {
        // More blocks may be open.
      }
    }
    return Optional.empty();
  }

  /** The values of a scenario that has been read, by key. */
  public static Map<String, String> values(TextFile text) {
    return values(parse(text));
  }
}
