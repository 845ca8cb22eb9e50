package weft.scenario.read;

import java.util.List;
import weft.scenario.keys.CampaignKeys;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NcclKeys;
import weft.scenario.keys.NetworkKeys;
import weft.scenario.keys.RunKeys;
import weft.settings.Schema;

/** Every key that a scenario may have. */
public final class ScenarioSchema {
  private static final Schema CAMPAIGN_SCHEMA = new Schema();
  static final CampaignKeys CAMPAIGN = new CampaignKeys(CAMPAIGN_SCHEMA);

  /** A saved scenario lists its keys in this order, and a sweep finds its runs by that text. */
  public static final Schema ALL =
      Schema.join(
          List.of(
              Schema.of(RunKeys.SEED),
              ClusterKeys.SCHEMA,
              NetworkKeys.SCHEMA,
              NcclKeys.SCHEMA,
              WorkloadReaders.schema(),
              ClusterKeys.EFFICIENCY_SCHEMA,
              CAMPAIGN_SCHEMA,
              RunKeys.SCHEMA));

  private ScenarioSchema() {}
}
