package weft.experiment.campaign;

/** What the job has to do without while it runs. */
record Degradation(int missingNodes, int deadLinks, int slowGpus) {
  static final Degradation NONE = new Degradation(0, 0, 0);
}
