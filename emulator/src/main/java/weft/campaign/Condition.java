package weft.campaign;

/** What the job has to do without while it runs. */
record Condition(int missingNodes, int deadLinks, int slowGpus) {
  static final Condition WHOLE = new Condition(0, 0, 0);
}
