package weft.collective;

import weft.scenario.Operation;

/** One way to carry out collectives. {@link Algorithms} lists them. */
interface Algorithm {
  boolean supports(Operation op);

  Schedule schedule(Request request);

  /** A rough time, good only for choosing between algorithms. No result is taken from it. */
  double roughTimePs(Request request);
}
