package weft.experiment.campaign;

/** The GPUs that the job has while it runs, and the hardware that is dead or slow. */
record Degradation(int gpus, int deadLinks, int slowGpus) {}
