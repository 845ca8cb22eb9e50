package weft.engine.reuse;

import java.util.Optional;
import weft.trace.Task;

/** A send or a collective, as all ranks of one stage carry it out together. */
record Act(int stage, Task task) {
  /** The kind of every send. That of a collective is its group. */
  static final int SENDS = -1;

  /** The kind of a send in the stage that it goes to. */
  static final int ARRIVALS = -2;

  /** Sends that differ only in their tags are the same act. Other tasks are none. */
  static Optional<Act> of(int stage, Task task) {
    if (task instanceof Task.Send send) {
      return Optional.of(new Act(stage, new Task.Send(send.bytes(), send.to(), 0)));
    }
    return task instanceof Task.Collective ? Optional.of(new Act(stage, task)) : Optional.empty();
  }

  int kind() {
    return task instanceof Task.Collective collective ? collective.group() : SENDS;
  }

  int kindIn(int someStage) {
    return someStage == stage ? kind() : ARRIVALS;
  }

  long bytes() {
    return task instanceof Task.Send send ? send.bytes() : ((Task.Collective) task).bytes();
  }

  /** The stage that receives. */
  int target() {
    return task instanceof Task.Send send ? send.to() : stage;
  }

  /** Whether only their places in the pipeline differ. */
  boolean resembles(Act other) {
    return kind() == SENDS
        ? other.kind() == SENDS && bytes() == other.bytes()
        : task.equals(other.task);
  }
}
