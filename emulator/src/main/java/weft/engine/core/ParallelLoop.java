package weft.engine.core;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Does numbered tasks, which may run at the same time. */
public interface ParallelLoop {
  /** Does the tasks below a count, and returns when all are done. Throws what one of them threw. */
  void run(int count, IntConsumer each);

  /** Makes so many things at once. */
  default <T> List<T> make(int count, IntFunction<T> maker) {
    AtomicReferenceArray<T> made = new AtomicReferenceArray<>(count);
    run(count, index -> made.set(index, maker.apply(index)));
    return IntStream.range(0, count)
        .mapToObj(made::get)
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
