package weft.experiment.campaign;

/** The hardware that is missing or slow while the job runs. */
record Degradation(int missingNodes, int deadLinks, int slowGpus) {
  static final Degradation NONE = new Degradation(0, 0, 0);
}
