package weft.workload.training;

import static weft.settings.Values.integer;
import static weft.settings.Values.oneOf;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.ScenarioFolder;
import weft.settings.Hocon;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;

/** The keys of {@code workload.model}. A name or a Hugging Face file gives them their defaults. */
final class ModelKeys {
  private static final String PREFIX = "workload.model.";
  private static final int WIDEST = 1 << 20;
  private static final Config NAMED = ConfigFactory.parseResources(ModelKeys.class, "models.conf");

  private final Key<String> model;
  private final Key<String> name;
  private final Key<String> mlp;
  private final Map<String, Key<Integer>> sizes = new LinkedHashMap<>();
  private final Map<Key<Integer>, List<String>> huggingFaceNames = new LinkedHashMap<>();

  ModelKeys(Schema schema) {
    model = schema.key("workload.model", Values.text("a model's name, or a config.json"));
    name = schema.key(PREFIX + "name", ClusterKeys.A_NAME);
    mlp = schema.key(PREFIX + "mlp", oneOf(List.of("gelu", "swiglu")));
    size(schema, "layers", 1, 4096, "num_hidden_layers", "n_layer", "n_layers");
    size(schema, "hidden", 1, WIDEST, "hidden_size", "n_embd", "d_model");
    size(schema, "heads", 1, 4096, "num_attention_heads", "n_head", "n_heads");
    size(schema, "kv-heads", 1, 4096, "num_key_value_heads");
    size(schema, "head-dim", 1, WIDEST, "v_head_dim", "head_dim");
    size(schema, "ffn", 1, WIDEST, "intermediate_size", "n_inner", "ffn_dim");
    size(schema, "vocab", 1, 16 * WIDEST, "vocab_size");
    size(schema, "experts", 1, 4096, "num_local_experts", "n_routed_experts", "num_experts");
    size(schema, "top-k", 1, 256, "num_experts_per_tok");
    size(schema, "expert-ffn", 1, WIDEST, "moe_intermediate_size");
    size(schema, "shared-experts", 0, 256, "n_shared_experts");
    size(schema, "dense-layers", 0, 4096, "first_k_dense_replace");
    size(schema, "q-rank", 0, WIDEST, "q_lora_rank");
    size(schema, "kv-rank", 0, WIDEST, "kv_lora_rank");
    size(schema, "rope-dim", 0, WIDEST, "qk_rope_head_dim");
  }

  private void size(Schema schema, String key, int least, int most, String... inHuggingFace) {
    sizes.put(key, schema.key(PREFIX + key, integer(least, most)));
    huggingFaceNames.put(key(key), List.of(inHuggingFace));
  }

  /** A model is saved by its sizes, so a run's folder needs no copy of its file. */
  TransformerModel read(Settings settings, ScenarioFolder folder) {
    if (settings.isGiven(model)
        == Stream.of("layers", "hidden", "vocab").map(this::key).allMatch(settings::isGiven)) {
      throw settings.refuse(
          model,
          "give one of a name ("
              + String.join(", ", names())
              + "), a config.json, or a block with layers, hidden, heads and vocab");
    }
    if (settings.isGiven(model)) {
      String given = settings.get(model);
      if (given.toLowerCase(Locale.ROOT).endsWith(".json")) {
        addHuggingFace(settings, folder.openFor(settings, model, 1));
      } else {
        String known = named(settings, given);
        settings.addDefaults(NAMED.getConfig(known).atPath("workload.model"));
        settings.addDefault(name, known);
      }
    }
    ToIntFunction<String> size = key -> settings.get(key(key));
    int heads = size.applyAsInt("heads");
    int hidden = size.applyAsInt("hidden");
    settings.addFallback(key("kv-heads"), heads);
    settings.addFallback(key("head-dim"), Math.max(1, hidden / heads));
    settings.addFallback(key("ffn"), 4L * hidden);
    settings.addFallback(key("expert-ffn"), size.applyAsInt("ffn"));
    TransformerModel.Experts experts =
        new TransformerModel.Experts(
            size.applyAsInt("experts"),
            size.applyAsInt("top-k"),
            size.applyAsInt("expert-ffn"),
            size.applyAsInt("shared-experts"),
            size.applyAsInt("dense-layers"));
    if (experts.topK() > experts.count()) {
      throw settings.refuse(
          key("top-k"), "it is more than the model's " + experts.count() + " experts");
    }
    return new TransformerModel(
        settings.get(name),
        size.applyAsInt("layers"),
        hidden,
        new TransformerModel.Attention(
            heads,
            size.applyAsInt("kv-heads"),
            size.applyAsInt("head-dim"),
            size.applyAsInt("q-rank"),
            size.applyAsInt("kv-rank"),
            size.applyAsInt("rope-dim")),
        size.applyAsInt("ffn"),
        settings.get(mlp).equals("swiglu"),
        size.applyAsInt("vocab"),
        experts);
  }

  /** Punctuation in a name makes no difference. */
  private String named(Settings settings, String given) {
    UnaryOperator<String> bare = text -> text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    return names().stream()
        .filter(known -> bare.apply(known).equals(bare.apply(given)))
        .findFirst()
        .orElseThrow(
            () ->
                settings.refuse(
                    model,
                    Words.quote(given)
                        + " is not a .json file, nor one of "
                        + String.join(", ", names())));
  }

  private void addHuggingFace(Settings settings, TextFile file) {
    Config whole = Hocon.parse(file);
    ConfigObject config =
        whole.root().get("text_config") instanceof ConfigObject text ? text : whole.root();
    huggingFaceNames.forEach(
        (key, names) -> {
          Optional<ConfigValue> value =
              names.stream()
                  .map(config::get)
                  .filter(each -> each != null && each.valueType() != ConfigValueType.NULL)
                  .findFirst();
          if (value.isEmpty()
              && Stream.of("layers", "hidden", "heads", "vocab")
                  .map(this::key)
                  .anyMatch(key::equals)) {
            throw new BadInputException(
                file.name(),
                "there is no " + names.get(0) + "; is this a Hugging Face config.json?");
          }
          value.ifPresent(
              found -> {
                String text = String.valueOf(found.unwrapped());
                try {
                  settings.addDefault(key, key.parser().apply(text).toString());
                } catch (BadValueException e) {
                  throw e.at(file.name() + ":" + found.origin().lineNumber(), names.get(0));
                }
              });
        });
    if (!settings.isGiven(mlp)) {
      settings.addDefault(mlp, mlpOf(file, config));
    }
  }

  /** The file does not say whether the MLP is gated: those with SiLU are, and Gemma's. */
  private String mlpOf(TextFile file, ConfigObject config) {
    List<String> words =
        Stream.of("hidden_act", "activation_function", "model_type")
            .map(config::get)
            .filter(Objects::nonNull)
            .map(value -> String.valueOf(value.unwrapped()))
            .toList();
    if (words.stream().anyMatch(word -> word.matches("(?i)silu|swish|swiglu|gemma.*"))) {
      return "swiglu";
    }
    if (words.stream().anyMatch(word -> word.matches("(?i)(gelu|relu)\\w*"))) {
      return "gelu";
    }
    throw new BadInputException(
        file.name(),
        "hidden_act does not show the kind of MLP; set " + mlp.path() + " to gelu or swiglu");
  }

  private static List<String> names() {
    return NAMED.root().keySet().stream().sorted().toList();
  }

  private Key<Integer> key(String size) {
    return Objects.requireNonNull(sizes.get(size));
  }
}
