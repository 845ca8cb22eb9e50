package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class EventCalendarTest {
  @Property(tries = 30, seed = "1")
  void windowsComeOutInOrderWithTheirEventsAsFiled(@ForAll long seed) {
    Random random = new Random(seed);
    EventCalendar calendar = new EventCalendar();
    TreeMap<Long, LongArrayList> expected = new TreeMap<>();
    LongArrayList taken = new LongArrayList();
    long now = 0;
    for (int round = 0; round < 300 || !expected.isEmpty(); round++) {
      for (int i = round < 300 ? 1 + random.nextInt(60) : 0; i > 0; i--) {
        long window =
            now + 1 + List.of(0L, 4090L, 1L << 40).get(random.nextInt(3)) + random.nextInt(8);
        long event = random.nextLong();
        calendar.add(window, round, event, i);
        expected
            .computeIfAbsent(window, unused -> new LongArrayList())
            .addAll(LongArrayList.of(round, event, i));
      }
      now = calendar.firstWindow();
      assertThat(now).isEqualTo(expected.firstKey());
      calendar.take(now, taken);
      assertThat(taken.toLongArray()).isEqualTo(expected.remove(now).toLongArray());
    }
    assertThat(calendar.firstWindow()).isEqualTo(EventCalendar.NONE);
  }
}
